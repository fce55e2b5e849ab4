/* Puts binaries in the build-id cache on a thread of its own, so that a recorder never waits for a
 * copy. */
#pragma once

#include "base/error.h"
#include "binary/binary.h"

struct cache_filler;

struct cache_filler *cache_filler_new(const char *root);
/* Queues a binary of a live catalog, unless it has no id or its file was not found. */
void cache_filler_add(struct cache_filler *filler, struct binary *binary);
/* Waits for the queue to empty and frees the filler. Fails with the first thing that went wrong. */
bool cache_filler_finish(struct cache_filler *filler, struct error *error);
