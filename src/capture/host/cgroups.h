/* The cgroups by which perf events can be limited. */
#pragma once

#include <stdint.h>

/* Where they are mounted, or NULL. The caller frees it. */
char *cgroups_find_root(void);

/* `path` counts from the root, and starts with a slash. */
typedef void cgroup_taker(void *context, uint64_t id, const char *path);

void cgroups_for_each(cgroup_taker *take, void *context);
