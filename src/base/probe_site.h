/* A place where a probe fires, in the terms of tracefs's uprobe_events and kprobe_events. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

struct probe_site {
	const char *path; /* NULL in the kernel */
	const char *place; /* an offset in that file, or a symbol and an offset */
	const char *arguments; /* each after a space */
	bool on_return;
};

struct probe_sites {
	struct probe_site *items;
	size_t count, capacity;
};
