#include "commands/output_file.h"

#include "base/text.h"
#include "commands/terminal.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

bool output_file_check(const char *path, const struct reading *reading, struct error *error)
{
	struct stat input, output;

	return fstat(reading->fd, &input) != 0 || stat(path, &output) != 0 ||
	       !S_ISREG(output.st_mode) || input.st_dev != output.st_dev ||
	       input.st_ino != output.st_ino ||
	       fail(error, "%s is the recording itself\n  Name another file with -o.", path);
}

bool output_file_write(const char *path, const struct buffer *contents, bool gzips,
		       struct error *error)
{
	bool is_standard = text_equals(path, "-");
	const char *mode = gzips ? "we" : "weT"; /* T leaves it as it is */

	terminal_hide_progress();
	if (is_standard && gzips && isatty(STDOUT_FILENO))
		return fail(error, "this format is not for a terminal\n  Name a file with -o.");
	signal(SIGXFSZ, SIG_IGN);

	gzFile file = is_standard ? gzdopen(dup(STDOUT_FILENO), mode) : gzopen(path, mode);
	bool written =
		file && gzfwrite(contents->items, 1, contents->count, file) == contents->count;

	if (file && gzclose(file) != Z_OK)
		written = false;
	return written || fail(error, "cannot write %s: %s", is_standard ? "the output" : path,
			       strerror(errno));
}
