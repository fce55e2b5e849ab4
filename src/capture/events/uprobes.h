/* Probes in binaries, defined in tracefs for as long as this process lives.
 *
 * The kernel's `uprobe` PMU would need no definitions. But when a task forks, the kernel reads the
 * path of each inherited probe again, at the same address in that task, and the fork fails. */
#pragma once

#include "capture/events/event_list.h"

/* Also removes the probes of any plumb that has died. */
struct uprobes *uprobes_new(const char *tracefs, struct error *error);

/* Defines one tracepoint that fires at all those offsets. Returns its name, kept in `arena`. */
const char *uprobes_define(struct uprobes *uprobes, struct arena *arena, const char *path,
			   const struct offset_list *offsets, bool on_return, struct error *error);

void uprobes_free(struct uprobes *uprobes);
