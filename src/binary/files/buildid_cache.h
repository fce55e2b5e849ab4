/* perf's build-id cache, which keeps binaries as they were when recorded:
 *
 *      ROOT/usr/bin/prog/ID/elf
 *      ROOT/usr/bin/prog/ID/debug, and symbols if that has none
 *      ROOT/[vdso]/ID/vdso
 *      ROOT/[kernel.kallsyms]/ID/kallsyms
 *      ROOT/.build-id/ab/cdef... -> ../../usr/bin/prog/ID
 */
#pragma once

#include "binary/binary.h"

/* `chosen`, else $PERF_BUILDID_DIR, else ~/.debug, else NULL. The caller frees it. */
char *buildid_cache_root(const char *chosen);

/* Where `part` ("elf", "vdso"...) of a build would be. NULL if there is no root or no id. */
char *buildid_cache_path(const char *root, const struct build_id *id, const char *part);

/* What a binary goes by in the cache: its build id, or else its content hash. It may have neither.
 */
struct build_id buildid_cache_id(const struct binary *binary);

/* The folder under the root that holds a binary's builds. */
const char *buildid_cache_name(const struct binary *binary);
const char *buildid_cache_name_of(const char *path);

/* Whether each step of a relative path goes down. */
bool path_only_descends(const char *path);
/* The same for an absolute path, which must not enter the cache's own folders either. */
bool buildid_cache_can_hold(const char *path);
