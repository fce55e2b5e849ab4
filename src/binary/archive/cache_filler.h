/* Puts binaries in the build-id cache on a thread of its own, so that a recorder never waits for a
 * copy. */
#pragma once

#include "base/error.h"
#include "binary/binary.h"
#include "binary/elf/elf_file.h"

struct cache_filler;

struct cache_filler *cache_filler_new(const char *root);
/* Queues a binary of a live catalog, unless it has no id or its file was not found. */
void cache_filler_add(struct cache_filler *filler, struct binary *binary);
/* The same for a file that has a build id, and is known by that absolute path. */
void cache_filler_add_file(struct cache_filler *filler, const struct elf_file *file,
			   const char *path);
/* Waits for the queue to empty and frees the filler. Fails with the first thing that went wrong. */
bool cache_filler_finish(struct cache_filler *filler, struct error *error);
