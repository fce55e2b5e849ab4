#include "capture/heap/hook_file.h"

#ifdef HEAP_HOOK_FILE

#include "base/cache.h"
#include "base/draft.h"
#include "base/embed.h"
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

EMBED(heap_hook, HEAP_HOOK_FILE);

/* A daemon keeps its environment, and loads whatever is at that path long after plumb has ended.
 * So the file stays, where only its owner can change it. */
static bool suits(const char *folder)
{
	struct stat status;
	struct statvfs mount;

	return folder && !strpbrk(folder, ": ") && lstat(folder, &status) == 0 &&
	       S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	       !(status.st_mode & (S_IWGRP | S_IWOTH)) && statvfs(folder, &mount) == 0 &&
	       !(mount.f_flag & ST_NOEXEC);
}

/* A service's account often has no home. */
static char *choose_folder(struct error *error)
{
	char *folder = cache_make_folder();

	if (suits(folder))
		return folder;
	free(folder);
	folder = format_string("/var/tmp/plumb-%u", geteuid());
	mkdir(folder, 0755);
	if (suits(folder))
		return folder;
	error_set(error,
		  "--heap has nowhere to put its library: neither the cache nor %s will do\n"
		  "  Set XDG_CACHE_HOME to a folder of your own from which programs may run.",
		  folder);
	free(folder);
	return NULL;
}

static bool has_contents(const char *path, const void *bytes, size_t size)
{
	struct buffer stored = { 0 };
	bool is_same = file_read(path, &stored) && stored.count == size &&
		       memcmp(stored.items, bytes, size) == 0;

	array_free(&stored);
	return is_same;
}

char *hook_file_provide(struct error *error)
{
	size_t size = (uintptr_t)heap_hook_end - (uintptr_t)heap_hook_start;
	char *folder = choose_folder(error);
	char *path = folder ? format_string("%s/plumb-heap-%08" PRIx32 ".so", folder,
					    XXH32(heap_hook_start, size, 0))
			    : NULL;
	struct draft draft = { 0 };

	free(folder);
	if (path && !has_contents(path, heap_hook_start, size) &&
	    !(draft_open(&draft, (struct draft_settings){ .path = path }, error) &&
	      (file_write_all(draft.fd, heap_hook_start, size) ||
	       fail(error, "cannot write %s: %s", path, strerror(errno))) &&
	      draft_publish(&draft, error))) {
		draft_close(&draft);
		free(path);
		return NULL;
	}
	draft_close(&draft);
	return path;
}

#else

char *hook_file_provide(struct error *error)
{
	error_set(error, "this plumb was built without --heap; -DPLUMB_WITH_HEAP=ON enables it");
	return NULL;
}

#endif
