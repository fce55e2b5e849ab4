/* Finds what a user may have meant by a name that is unknown. */
#pragma once

#include <stddef.h>

enum { LONGEST_SPELLING = 255 };

/* Set `typed`, leave the rest as zeroes, and offer it every name that is known. */
struct spelling {
	const char *typed;
	char nearest[LONGEST_SPELLING + 1]; /* empty while none is near enough */
	size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *known);
/* The same for a name that is only a part of what would be suggested. */
void spelling_offer_as(struct spelling *spelling, const char *known, const char *suggestion);
