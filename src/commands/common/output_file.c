#include "commands/common/output_file.h"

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

static void write_batch(void *context, const struct buffer *batch)
{
	struct output_file *file = context;

	if (!file->write_error &&
	    gzfwrite(batch->items, 1, batch->count, file->stream) != batch->count)
		file->write_error = errno;
}

static bool refuse(const struct output_file *file, struct error *error)
{
	return fail(error, "cannot write %s: %s",
		    text_equals(file->path, "-") ? "the output" : file->path,
		    strerror(file->write_error));
}

bool output_file_open(struct output_file *file, const char *path, bool gzips, struct error *error)
{
	bool is_standard = text_equals(path, "-");

	*file = (struct output_file){ { write_batch, .context = file }, .path = path };
	if (is_standard && gzips && isatty(STDOUT_FILENO))
		return fail(error, "this format is not for a terminal\n  Name a file with -o.");
	if (is_standard)
		terminal_make_way();
	signal(SIGXFSZ, SIG_IGN);
	if (is_standard ||
	    draft_open(&file->draft, (struct draft_settings){ .path = path }, error)) {
		/* T leaves it as it is. */
		file->stream = gzdopen(dup(is_standard ? STDOUT_FILENO : file->draft.fd),
				       gzips ? "w1" : "wT");
		file->write_error = file->stream ? 0 : errno;
		if (file->stream || refuse(file, error))
			return true;
	}
	draft_close(&file->draft);
	return false;
}

bool output_file_close(struct output_file *file, struct error *error)
{
	relay_finish(&file->relay);
	if (gzclose(file->stream) != Z_OK && !file->write_error)
		file->write_error = errno;

	bool written =
		(!file->write_error || refuse(file, error)) && draft_publish(&file->draft, error);

	draft_close(&file->draft);
	return written;
}

bool output_file_write(const char *path, const struct buffer *contents, struct error *error)
{
	struct output_file file;

	if (!output_file_open(&file, path, false, error))
		return false;
	write_batch(&file, contents);
	return output_file_close(&file, error);
}
