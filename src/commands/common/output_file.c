#include "commands/common/output_file.h"

#include "base/draft.h"
#include "base/text.h"
#include "cli/terminal.h"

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

static bool write_to(int fd, const struct buffer *contents, bool gzips)
{
	gzFile file = gzdopen(dup(fd), gzips ? "w" : "wT"); /* T leaves it as it is */
	bool written =
		file && gzfwrite(contents->items, 1, contents->count, file) == contents->count;

	return gzclose(file) == Z_OK && written;
}

bool output_file_write(const char *path, const struct buffer *contents, bool gzips,
		       struct error *error)
{
	bool is_standard = text_equals(path, "-");

	terminal_hide_progress();
	if (is_standard && gzips && isatty(STDOUT_FILENO))
		return fail(error, "this format is not for a terminal\n  Name a file with -o.");
	signal(SIGXFSZ, SIG_IGN);

	struct draft draft = { 0 };
	bool written = (is_standard ||
			draft_open(&draft, (struct draft_settings){ .path = path }, error)) &&
		       (write_to(is_standard ? STDOUT_FILENO : draft.fd, contents, gzips) ||
			fail(error, "cannot write %s: %s", is_standard ? "the output" : path,
			     strerror(errno))) &&
		       draft_publish(&draft, error);

	draft_close(&draft);
	return written;
}
