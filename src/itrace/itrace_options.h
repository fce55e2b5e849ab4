/* Which samples are made of a hardware trace, as --itrace says. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum period_unit { PERIOD_NANOSECONDS, PERIOD_TICKS, PERIOD_INSTRUCTIONS };

struct itrace_options {
	bool instructions, cycles, branches, calls, returns;
	bool transactions, ptwrites, power, errors;
	bool hides_overflows, hides_losses;
	bool is_timeless;
	enum period_unit unit;
	uint64_t period;
	uint64_t stack_depth, last_branches; /* 0 for none */
	uint64_t skipped; /* at the start */

	bool needs_depths; /* see struct traced */
};

/* Letters that give no period keep the one that is there. */
bool itrace_options_parse(struct itrace_options *options, const char *text, struct error *error);
