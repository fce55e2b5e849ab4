/* Gets the stack of a sample as addresses, from its chain, its stack copy or both. */
#pragma once

#include "machine/machine.h"
#include "perfdata/sample.h"

/* About as many as a record holds. */
enum { MOST_STORED_FRAMES = 8192 };

/* Leaf first. The arrays last until the next walk. */
struct walked_stack {
	const uint64_t *kernel, *user;
	size_t kernel_count, user_count;
	/* Else, as in the kernel's part, all but the first are return addresses. */
	bool user_has_lookup_addresses;
	enum stop_reason stop;
};

struct walker;

/* `machine_name` is as uname gave it where the samples were taken. */
struct walker *walker_new(const char *machine_name);

/* Gives at most `limit` frames. */
struct walked_stack walker_walk(struct walker *walker, const struct sample *sample,
				struct process *process, size_t limit);

/* The user stack pointer among a sample's registers, or 0. */
uint64_t walker_stack_pointer(const struct walker *walker, const struct sample *sample);

void walker_free(struct walker *walker);
