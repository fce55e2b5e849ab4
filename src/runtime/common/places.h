/* Numbers the functions and places of all runtimes in a recording, and stores each once. All zeroes
 * has none. */
#pragma once

#include "base/interner.h"
#include "perfdata/language_frames.h"

struct places {
	struct interner function_keys;
	ARRAY(struct language_function) functions;
	struct map by_place;
	ARRAY(struct language_place) all;
	size_t functions_stored, places_stored;
};

/* It copies the texts. Returns 0 if there are too many. */
uint32_t places_add_function(struct places *places, struct language_function function);

/* Returns PLACE_CUT if that is where it is inlined, if the function is 0, or if there are too many.
 */
uint32_t places_add(struct places *places, struct language_place place);

uint32_t places_add_stand_in(struct places *places, enum language language, const char *name);

/* Appends the records of those that have none yet. */
void places_store(struct places *places, const struct recording *recording, struct buffer *out);

void places_free(struct places *places);
