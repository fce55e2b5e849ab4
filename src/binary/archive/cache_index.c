#include "binary/archive/cache_index.h"

#include "binary/files/buildid_cache.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define UP_TO_ROOT "../../"

static void add_link(struct cache_index *index, const char *link)
{
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof target - 1) < 0 || !text_starts_with(target, UP_TO_ROOT))
		return;

	/* perf leaves the slash of an absolute path in. */
	const char *name = target + strlen(UP_TO_ROOT) + (target[strlen(UP_TO_ROOT)] == '/');
	const char *last = text_base_name(name);
	struct build_id id = build_id_parse(last);

	if (id.size && last > name && path_only_descends(name))
		array_push(&index->builds,
			   (struct cached_build){ id, arena_copy_text(&index->texts, name,
								      (size_t)(last - name) - 1) });
}

struct cache_index cache_index_read(const char *root)
{
	struct cache_index index = { .root = root };

	for (unsigned first = 0; first <= UINT8_MAX; first++) {
		const char *folder = arena_format(&index.texts, "%s/.build-id/%02x", root, first);
		struct dirent **links = NULL;
		int count = scandir(folder, &links, NULL, alphasort);

		for (int i = 0; i < count; i++) {
			add_link(&index,
				 arena_format(&index.texts, "%s/%s", folder, links[i]->d_name));
			free(links[i]);
		}
		free(links);
	}
	return index;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

bool cache_index_remove(struct cache_index *index, const struct cached_build *build,
			struct error *error)
{
	enum { MOST_OPEN_FOLDERS = 8 };
	struct build_id_text id = build_id_text(&build->id);
	const char *folder =
		arena_format(&index->texts, "%s/%s/%s", index->root, build->name, id.hex);
	const char *link = arena_format(&index->texts, "%s/.build-id/%.2s/%s", index->root, id.hex,
					id.hex + 2);

	return ((nftw(folder, remove_one, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 ||
		 errno == ENOENT) &&
		(unlink(link) == 0 || errno == ENOENT)) ||
	       fail(error, "cannot remove %s: %s", text_printable(&index->texts, folder),
		    strerror(errno));
}

void cache_index_free(struct cache_index *index)
{
	array_free(&index->builds);
	arena_free(&index->texts);
}
