#pragma once

#include "machine/state/machine.h"

/* The static variable at an address, as NAME or NAME+OFFSET and safe to print; or "". `process` is
 * NULL for the kernel. */
const char *variable_at(const struct machine *machine, const struct process *process,
			uint64_t address, struct arena *arena);
