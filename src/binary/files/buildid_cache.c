#include "binary/files/buildid_cache.h"

#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Leaves room for the cache's own path, and for what goes around this one. */
enum { LONGEST_PATH = PATH_MAX / 2 };

char *buildid_cache_root(const char *chosen)
{
	const char *home = getenv("HOME");

	if (!chosen)
		chosen = getenv("PERF_BUILDID_DIR");
	if (chosen && *chosen)
		return copy_string(chosen);
	return home && *home ? format_string("%s/.debug", home) : NULL;
}

char *buildid_cache_path(const char *root, const struct build_id *id, const char *part)
{
	struct build_id_text text = build_id_text(id);

	if (!root || !id->size)
		return NULL;
	return format_string("%s/.build-id/%.2s/%s/%s", root, text.hex, text.hex + 2, part);
}

bool path_only_descends(const char *path)
{
	if (strlen(path) > LONGEST_PATH)
		return false;
	for (;;) {
		size_t length = strcspn(path, "/");

		if (length > NAME_MAX || (length <= 2 && strspn(path, ".") == length))
			return false;
		if (!path[length])
			return true;
		path += length + 1;
	}
}

bool buildid_cache_can_hold(const char *path)
{
	return path[0] == '/' && path[1] != '.' && path[1] != '[' && path_only_descends(path + 1);
}

struct build_id buildid_cache_id(const struct binary *binary)
{
	uint64_t hash = mapped_content_hash(&binary->origin), bytes = htobe64(hash);

	return hash > CONTENT_UNKNOWN ? build_id_from(&bytes, sizeof bytes) : binary->build_id;
}

const char *buildid_cache_name_of(const char *path)
{
	return buildid_cache_can_hold(path) ? path + 1 : "[other]";
}

const char *buildid_cache_name(const struct binary *binary)
{
	if (binary->kind == BINARY_KERNEL || binary->kind == BINARY_VDSO)
		return binary->kind == BINARY_KERNEL ? KERNEL_NAME : VDSO_NAME;
	return buildid_cache_name_of(binary->origin.path);
}
