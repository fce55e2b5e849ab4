/* Probes that are defined in tracefs for as long as this process lives.
 *
 * The kernel's `uprobe` PMU would need no definitions. But when a task forks, the kernel reads the
 * path of each inherited probe again, at the same address in that task, and the fork fails. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/probe_site.h"

/* Also removes the probes of any plumb that has died. */
struct own_probes *own_probes_new(const char *tracefs, bool in_kernel, struct error *error);

/* Defines one tracepoint that fires at all those sites. Returns its name, kept in `arena`. */
const char *own_probes_define(struct own_probes *probes, struct arena *arena,
			      const struct probe_sites *sites, struct error *error);

void own_probes_free(struct own_probes *probes);
