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

/* Java gives only a file's package, so that is looked for where builds keep their sources. */
static bool find_source(const char *path, struct source_file *file)
{
	static const char *const folders[] = { "src", "src/main/java", "src/main/kotlin",
					       "src/main/scala" };
	bool is_found = read_source(path, file);

	for (size_t i = 0; !is_found && *path != '/' && i < COUNT_OF(folders); i++) {
		char *in_folder = format_string("%s/%s", folders[i], path);

		is_found = read_source(in_folder, file);
		free(in_folder);
	}
	return is_found;
}

/* Where the user says that it is, or NULL. */
static char *moved_path(const struct source_files *files, const char *path)
{
	for (uint64_t left = files->stripped_folders;
	     files->prefix && left && strchr(path + 1, '/'); left--)
		path = strchr(path + 1, '/');
	return files->prefix || files->symfs
		       ? format_string("%s/%s", files->prefix ? files->prefix : files->symfs, path)
		       : NULL;
}

static struct source_file load(const struct source_files *files, const char *path)
{
	struct source_file file = { 0 };
	char *moved = *path ? moved_path(files, path) : NULL;

	if ((moved && read_source(moved, &file)) || find_source(path, &file))
		for (char *rest = text_after_bom((char *)file.text.items), *line;
		     (line = strsep(&rest, "\n"));) {
			const char *whole = line;

			array_push(&file.lines, text_next_item(&line, "") ? whole : "");
		}
	free(moved);
	return file;
}

static bool add_line(struct source_files *files, const char *path, uint32_t line, uint64_t built_at,
		     bool is_whole, struct buffer *out)
{
	uint32_t index = intern(&files->paths, path, strlen(path));

	if (index == files->files.count) {
		struct source_file loaded = load(files, path);

		array_push(&files->files, loaded);
	}

	const struct source_file *file = &files->files.items[index];
	struct arena arena = { 0 };

	if (!line || line > file->lines.count)
		return false;

	const char *stored = file->lines.items[line - 1];
	char *text = arena_format(&arena, "%.*s", LONGEST_LINE,
				  stored + (is_whole ? 0 : strspn(stored, " \t\v\f\r")));

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	if (file->changed_at > built_at)
		buffer_format(out, "[file changed since the %s] ",
			      is_whole ? "recording" : "build");
	buffer_add_text(out, text_printable(&arena, text));
	arena_free(&arena);
	return true;
}

bool source_files_add_line(struct source_files *files, const char *path, uint32_t line,
			   uint64_t built_at, struct buffer *out)
{
	return add_line(files, path, line, built_at, false, out);
}

bool source_files_add_whole_line(struct source_files *files, const char *path, uint32_t line,
				 uint64_t recorded_at, struct buffer *out)
{
	return add_line(files, path, line, recorded_at, true, out);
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
