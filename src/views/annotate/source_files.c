#include "views/annotate/source_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 64 * 1024 * 1024, LONGEST_LINE = 500 };

struct source_file {
	struct buffer text;
	ARRAY(const char *) lines;
	uint64_t changed_at;
};

/* Debug info can name any path. Files in /proc have no size, and some never end. */
static bool read_source(const char *path, struct source_file *file)
{
	struct stat status;

	if (stat(path, &status) != 0 || status.st_size <= 0 || status.st_size > LARGEST_SOURCE)
		return false;
	file->changed_at = ns_of_timespec(status.st_mtim);
	return file_read(path, &file->text);
}

static struct source_file load(const char *symfs, const char *path)
{
	struct source_file file = { 0 };
	char *under_symfs = symfs ? format_string("%s/%s", symfs, path) : NULL;

	if ((under_symfs && read_source(under_symfs, &file)) || read_source(path, &file))
		for (char *rest = text_after_bom((char *)file.text.items), *line;
		     (line = strsep(&rest, "\n"));) {
			const char *trimmed = text_next_item(&line, "");

			array_push(&file.lines, trimmed ? trimmed : "");
		}
	free(under_symfs);
	return file;
}

bool source_files_add_line(struct source_files *files, const char *path, uint32_t line,
			   uint64_t built_at, struct buffer *out)
{
	uint32_t index = intern(&files->paths, path, strlen(path));

	if (index == files->files.count) {
		struct source_file loaded = load(files->symfs, path);

		array_push(&files->files, loaded);
	}

	const struct source_file *file = &files->files.items[index];
	struct arena arena = { 0 };

	if (!line || line > file->lines.count)
		return false;

	char *text = arena_format(&arena, "%.*s", LONGEST_LINE, file->lines.items[line - 1]);

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	if (file->changed_at > built_at)
		buffer_add_text(out, "[file changed since the build] ");
	buffer_add_text(out, text_printable(&arena, text));
	arena_free(&arena);
	return true;
}

void source_files_free(struct source_files *files)
{
	array_for_each (file, &files->files) {
		array_free(&file->text);
		array_free(&file->lines);
	}
	array_free(&files->files);
	interner_free(&files->paths);
}
