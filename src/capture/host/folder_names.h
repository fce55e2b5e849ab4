/* The names in a folder of sysfs or tracefs. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

#include <stdbool.h>

struct name_list {
	const char **items;
	size_t count, capacity;
};

/* Appends those that match a shell pattern in any letter case, sorted, and keeps them in `arena`.
 * Fails with errno set. */
bool folder_names(struct arena *arena, const char *folder, const char *pattern,
		  struct name_list *names);

/* /sys, or what $SYSFS_PATH puts in its place. */
const char *sysfs_root(void);
