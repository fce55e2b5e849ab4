/* perf's build-id cache, which keeps binaries as they were when recorded:
 *
 *      ROOT/usr/bin/prog/ID/elf
 *      ROOT/usr/bin/prog/ID/debug, and symbols if that has none
 *      ROOT/[vdso]/ID/vdso
 *      ROOT/[kernel.kallsyms]/ID/kallsyms
 *      ROOT/.build-id/ab/cdef... -> ../../usr/bin/prog/ID
 */
#pragma once

#include "base/error.h"
#include "binary/binary.h"

/* `chosen`, else $PERF_BUILDID_DIR, else ~/.debug, else NULL. The caller frees it. */
char *buildid_cache_root(const char *chosen);

/* Where `part` ("elf", "vdso"...) of a build would be. NULL if there is no root or no id. */
char *buildid_cache_path(const char *root, const struct build_id *id, const char *part);

/* Stores binaries on a thread of its own, so that a recorder never waits for a copy. */
struct cache_filler;

struct cache_filler *cache_filler_new(const char *root);
/* Queues a binary of a live catalog, unless it has no build id or its file was not found. */
void cache_filler_add(struct cache_filler *filler, struct binary *binary);
/* Waits for the queue to empty and frees the filler. Fails with the first thing that went wrong. */
bool cache_filler_finish(struct cache_filler *filler, struct error *error);
