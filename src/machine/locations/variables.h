/* What is at an address of data. `process` is NULL for the kernel. */
#pragma once

#include "machine/state/machine.h"

struct static_data {
	struct binary *binary; /* NULL unless the address is in one that is loaded */
	uint64_t address; /* as its own tables have it */
};

struct static_data static_data_at(const struct machine *machine, const struct process *process,
				  uint64_t address);

/* The static variable there, as NAME or NAME+OFFSET and safe to print; or "". */
const char *variable_at(const struct machine *machine, const struct process *process,
			uint64_t address, struct arena *arena);

/* A binary, another file, [heap], [stack], anon or [unknown]. It lasts as long as the machine. */
const char *data_object_at(const struct machine *machine, const struct process *process,
			   uint64_t address);

/* For an address that a process has accessed: that process, or NULL if it is the kernel's. */
static inline const struct process *owner_of_data(const struct machine *machine,
						  const struct process *process, uint64_t address)
{
	const struct binary *kernel = machine->kernel_binary;
	const uint64_t start = kernel && kernel->origin.start && kernel->origin.start <= UINT32_MAX
				       ? kernel->origin.start
				       : UINT64_C(1) << 63;

	return address >= start && !mappings_find(&process->data, address) ? NULL : process;
}
