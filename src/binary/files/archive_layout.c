#include "binary/files/archive_layout.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/elf/vdso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define RECORDINGS "[recordings]"

/* Each end has times, addresses or both, so together they tell recordings apart. Archives that
 * exist depend on how they are hashed. */
enum { HASHED_AT_EACH_END = 65536 };

static const char *folder_of_file(int fd, struct arena *arena)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;

	size_t size =
		status.st_size < HASHED_AT_EACH_END ? (size_t)status.st_size : HASHED_AT_EACH_END;
	uint8_t *ends = allocate_zeroed(2, HASHED_AT_EACH_END);
	bool was_read = pread(fd, ends, size, 0) == (ssize_t)size &&
			pread(fd, ends + size, size, status.st_size - (off_t)size) == (ssize_t)size;
	uint64_t hash = XXH3_64bits_withSeed(ends, 2 * size, (uint64_t)status.st_size);

	free(ends);
	return was_read ? arena_format(arena, RECORDINGS "/%016" PRIx64, hash) : NULL;
}

const char *archive_layout_folder(int fd, struct arena *arena)
{
	/* A recording that is a folder goes by its main file. */
	int main_file = file_open_regular_at(fd, "data");
	const char *folder = folder_of_file(main_file < 0 ? fd : main_file, arena);

	file_close(main_file);
	return folder;
}

const char *archive_layout_vdso(const struct mapped_file *mapping)
{
	return vdso_is_32_bit(mapping) ? "/[vdso32]" : "/[vdso]";
}

static const char *if_present(const char *path)
{
	return access(path, F_OK) == 0 ? path : NULL;
}

void archive_layout_adopt(struct catalog_settings *settings, int fd, struct arena *arena)
{
	const char *root = settings->buildid_dir;

	if (!root || !if_present(arena_format(arena, "%s/" RECORDINGS, root)))
		return;

	const char *name = archive_layout_folder(fd, arena);
	const char *folder = name ? if_present(arena_format(arena, "%s/%s", root, name)) : NULL;

	if (!folder)
		return;
	if (!settings->symfs)
		settings->symfs = folder;
	if (settings->kallsyms || settings->vmlinux)
		return;
	settings->kallsyms = if_present(arena_format(arena, "%s" ARCHIVED_KALLSYMS, folder));
	settings->vmlinux = if_present(arena_format(arena, "%s" ARCHIVED_VMLINUX, folder));
}

bool archive_layout_is_adopted(const struct catalog_settings *settings)
{
	return settings->symfs && settings->buildid_dir &&
	       text_starts_with(settings->symfs, settings->buildid_dir) &&
	       text_starts_with(settings->symfs + strlen(settings->buildid_dir),
				"/" RECORDINGS "/");
}
