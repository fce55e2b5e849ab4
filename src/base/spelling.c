#include "base/spelling.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (strchr("-_", a) && strchr("-_", b));
}

/* How many letters must be added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_SPELLING + 1];

	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = size_min(size_min(above[j], row[j - 1]) + 1,
					  above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) &&
			    is_alike(a[i - 2], b[j - 1]))
				row[j] = size_min(row[j], older[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void spelling_offer_as(struct spelling *spelling, const char *known, const char *suggestion)
{
	size_t typed_length = strlen(spelling->typed), known_length = strlen(known);
	size_t longer = size_max(typed_length, known_length);
	size_t limit = *spelling->nearest ? spelling->distance : size_min(longer / 3, 3) + 1;

	if (longer > LONGEST_SPELLING || longer - size_min(typed_length, known_length) >= limit)
		return;

	size_t distance = edit_distance(spelling->typed, typed_length, known, known_length);

	if (distance < limit) {
		spelling->distance = distance;
		snprintf(spelling->nearest, sizeof spelling->nearest, "%s", suggestion);
	}
}

void spelling_offer(struct spelling *spelling, const char *known)
{
	spelling_offer_as(spelling, known, known);
}
