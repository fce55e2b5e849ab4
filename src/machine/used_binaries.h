/* Finds the binaries that samples are in, for the build ids that a recording lists. */
#pragma once

#include "machine/walker.h"

struct used_binaries {
	const struct machine *machine;
	void (*take)(void *context, struct binary *binary); /* gets each once */
	void *context;
};

/* Accepts NULL. */
void used_binaries_add(struct used_binaries *used, struct binary *binary);

/* Where it was taken, and its branches. */
void used_binaries_add_sample(struct used_binaries *used, const struct process *process,
			      const struct sample *sample);

void used_binaries_add_stack(struct used_binaries *used, const struct process *process,
			     const struct walked_stack *stack);

/* Adds a binary that has a build id to the recording's list, under the name that perf looks for. */
const struct recorded_binary *recording_list_binary(struct recording *recording,
						    const struct binary *binary);
