/* Finds the functions of a stack whose names match a pattern. All zeroes has looked at none. */
#pragma once

#include "machine/locations/locations.h"

#include <regex.h>

struct stack_matcher {
	ARRAY(uint16_t)
	by_location; /* 0 until it is known; then 1, or 2 more than the frame's depth */
};

/* The innermost function at that location that matches, or NULL. It is always the same pattern. */
const char *stack_matcher_find(struct stack_matcher *matcher, const regex_t *pattern,
			       struct locations *locations, uint32_t location);
