#include "machine/state/data_files.h"

#include "base/text.h"

#include <inttypes.h>
#include <sys/mman.h>

struct binary *data_files_find(struct data_files *files, const struct mapped_file *file,
			       struct interner *texts)
{
	struct arena scratch = { 0 };
	const char *path = text_printable(&scratch, file->path);
	const char *key = arena_format(&scratch, "%d %" PRIu64 " %s", file->flags & MAP_SHARED,
				       file->node.inode, path);
	uint32_t id = intern(&files->keys, key, strlen(key));

	if (id == files->all.count) {
		struct binary *binary = allocate_zeroed(1, sizeof *binary);

		binary->id = id;
		binary->origin = *file;
		binary->origin.path = binary->long_name = intern_text(texts, path);
		binary->short_name = text_base_name(binary->long_name);
		array_push(&files->all, binary);
	}
	arena_free(&scratch);
	return files->all.items[id];
}

void data_files_free(struct data_files *files)
{
	array_for_each (file, &files->all)
		free(*file);
	array_free(&files->all);
	interner_free(&files->keys);
}
