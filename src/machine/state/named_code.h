/* Applies the names of generated code that a recording carries, each at its time. */
#pragma once

#include "base/array.h"

#include <stdint.h>

/* All zeroes has seen none. */
struct named_code {
	size_t seen; /* of the recording's */
	ARRAY(uint32_t) pending; /* their indexes, the next one last */
};

struct machine;

/* Adds to each process's `named_code` what holds from that time or an earlier one. A mapping's
 * `to_offset` there is the index of its name. */
void named_code_catch_up(struct machine *machine, uint64_t time);
