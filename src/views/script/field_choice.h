/* Which fields `script` prints, as chosen with -F. All zeroes is perf's default. */
#pragma once

#include "views/script/script_fields.h"

enum field_wish { FIELD_AS_BY_DEFAULT, FIELD_ADDED, FIELD_REMOVED };

struct field_choice {
	uint8_t wishes[CLASS_COUNT][MOST_SCRIPT_FIELDS]; /* enum field_wish */
};

/* Takes one -F: "[hw:|sw:|trace:|synth:]FIELD,..." or the same with +FIELD and -FIELD. */
bool field_choice_parse(struct field_choice *choice, const char *text, struct error *error);

/* Those of one event, in the order in which they are printed. The caller frees them. */
struct event_fields {
	ARRAY(const struct script_field *) all;
	unsigned effects;
};

/* Fails if a field was asked for that the event does not have. It may lack the `optional`
 * PERF_SAMPLE_ bits. */
bool field_choice_apply(const struct field_choice *choice, const struct event *event,
			bool hides_stacks, uint64_t optional, struct event_fields *fields,
			struct error *error);

bool field_choice_needs_lines(const struct field_choice *choice);

bool field_choice_adds(const struct field_choice *choice, const char *name);

/* For help: each field in turn. Fails after the last. */
bool script_field_help(size_t index, const char **name, const char **help);
