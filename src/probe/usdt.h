/* The probes that a binary's own source has placed, as <sys/sdt.h> lists them. */
#pragma once

#include "probe/probe_value.h"
#include "probe/probed_binary.h"

struct usdt_probe {
	const char *name; /* sdt_PROVIDER:NAME, safe to print */
	uint64_t address, semaphore; /* the second may be 0 */
	const char *operands; /* not safe to print */
};

struct usdt_probes {
	struct usdt_probe *items;
	size_t count, capacity;
};

/* Appends them, with their texts in `arena`. */
void usdt_probes_of(const struct elf_file *file, struct arena *arena, struct usdt_probes *probes);

/* Appends its arguments, which are named arg1 and so on. */
void usdt_variables(struct probed_binary *binary, const struct usdt_probe *probe,
		    struct variables *variables);
