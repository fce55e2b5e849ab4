/* The binaries that a recording needs. Each gets its build id listed in the recording, and a copy
 * in the build-id cache. */
#pragma once

#include "binary/archive/cache_filler.h"
#include "machine/walker/walker.h"

/* Set `machine`, `recording`, `cache`, `prepare` and `context`, and leave the rest as zeroes. */
struct binary_list {
	const struct machine *machine;
	struct recording *recording; /* NULL to list no build ids */
	struct cache_filler *cache; /* NULL to keep no copies */
	/* Unless NULL, it gets each binary first, and returns whether this machine has its file. */
	bool (*prepare)(void *context, struct binary *binary);
	void *context;

	struct interner
		listed; /* by build id and path, as a binary may be forgotten and come again */
	struct interner taken_over; /* build ids */
};

/* Accepts NULL. */
void binary_list_add(struct binary_list *list, struct binary *binary);

/* Where it was taken, its branches, and its stack, which may be empty. */
void binary_list_add_sample(struct binary_list *list, const struct process *process,
			    const struct sample *sample, const struct walked_stack *stack);

/* For one that another recording has listed. */
void binary_list_take_over(struct binary_list *list, const struct recorded_binary *binary);

/* Empties the recording's list, for a new file. */
void binary_list_restart(struct binary_list *list);

/* Waits until the cache has them all, and frees the list. Fails if it could not take them. */
bool binary_list_finish(struct binary_list *list, struct error *error);
