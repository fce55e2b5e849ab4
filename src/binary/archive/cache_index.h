/* The builds that a build-id cache holds. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/build_id.h"
#include "base/error.h"

struct cached_build {
	struct build_id id;
	const char *name; /* as from buildid_cache_name; not safe to print */
};

struct cache_index {
	const char *root;
	ARRAY(struct cached_build) builds; /* in the order of their ids */
	struct arena texts;
};

/* Links that lead out of the cache are left out. */
struct cache_index cache_index_read(const char *root);

/* Takes it out of the cache, but not out of the index. */
bool cache_index_remove(struct cache_index *index, const struct cached_build *build,
			struct error *error);

void cache_index_free(struct cache_index *index);
