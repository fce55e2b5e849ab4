#include "base/running_kernel.h"

#include "base/file.h"

static struct build_id read_notes(const char *path)
{
	struct buffer notes = { 0 };

	file_read(path, &notes);

	struct build_id id = build_id_from_notes(cursor_over(notes.items, notes.count, false));

	array_free(&notes);
	return id;
}

struct build_id running_kernel_build_id(void)
{
	return read_notes("/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *module)
{
	char *path = format_string("/sys/module/%s/notes/.note.gnu.build-id", module);
	struct build_id id = read_notes(path);

	free(path);
	return id;
}
