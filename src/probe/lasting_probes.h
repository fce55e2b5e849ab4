/* The probes that `probe` adds, which stay until they are deleted. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/probe_site.h"

struct lasting_probe {
	const char *name; /* GROUP:EVENT */
	struct probe_site site;
};

struct lasting_probes {
	struct lasting_probe *items;
	size_t count, capacity;
};

/* Appends one for each site, of all that tracefs has. */
bool lasting_probes_list(struct arena *arena, struct lasting_probes *probes, struct error *error);

/* It adds all of the sites, or none. */
bool lasting_probes_add(const char *name, const struct probe_sites *sites, struct error *error);

bool lasting_probes_delete(const char *name, bool in_kernel, struct error *error);
