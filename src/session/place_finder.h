/* A thread waits or allocates in the kernel or in a library, where all look alike. What tells them
 * apart is the place in the program that asked for it, and for a wait its cause. */
#pragma once

#include "base/wait_cause.h"
#include "machine/locations/locations.h"

struct stack_reading {
	uint32_t place; /* a location */
	enum wait_cause cause; /* if the thread is blocked there */
};

/* All zeroes is an empty one. It remembers what each location says. */
struct place_finder {
	ARRAY(struct location_sign) signs;
};

/* The stack is not empty. `cause` is what the recording says, if anything. */
struct stack_reading place_finder_read(struct place_finder *finder, struct locations *locations,
				       struct stack stack, enum wait_cause cause);

void place_finder_free(struct place_finder *finder);
