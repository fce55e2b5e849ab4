/* Where an archive puts its files in the build-id cache. What has a build id goes where perf keeps
 * it. The rest goes in a folder for that one recording, which then serves as its --symfs:
 *
 *      ROOT/[recordings]/HASH/usr/bin/prog
 *      ROOT/[recordings]/HASH/tmp/perf-12.map
 *      ROOT/[recordings]/HASH/[kallsyms]
 */
#pragma once

#include "binary/files/catalog_state.h"

#define ARCHIVED_KALLSYMS "/[kallsyms]"
#define ARCHIVED_VMLINUX "/[vmlinux]"

/* The folder of the recording in `fd`, relative to the cache. NULL for a stream.
 */
const char *archive_layout_folder(int fd, struct arena *arena);

/* Where in that folder a vDSO is. */
const char *archive_layout_vdso(const struct mapped_file *mapping);

/* If the cache has a folder for the recording in `fd`, makes `settings` look there for whatever
 * they do not yet say where to find. The new paths are in `arena`. */
void archive_layout_adopt(struct catalog_settings *settings, int fd, struct arena *arena);

/* Whether `settings->symfs` is such a folder, and not the user's choice. */
bool archive_layout_is_adopted(const struct catalog_settings *settings);
