/* Which fields `script` prints, as chosen with -F. All zeroes is perf's default. */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_EVENT = 1 << 7,
	FIELD_ADDR = 1 << 8,
	FIELD_IP = 1 << 9,
	FIELD_SYM = 1 << 10,
	FIELD_SYMOFF = 1 << 11,
	FIELD_DSO = 1 << 12,
	FIELD_SRCLINE = 1 << 13,
	FIELD_TRACE = 1 << 14,
	FIELD_BRSTACK = 1 << 15,
	FIELD_BRSTACKSYM = 1 << 16,
};

enum event_class { CLASS_HARDWARE, CLASS_SOFTWARE, CLASS_TRACEPOINT, CLASS_COUNT };

struct script_fields {
	struct {
		bool replaces_default;
		unsigned added, removed;
	} by_class[CLASS_COUNT];
};

/* Takes one -F: "[hw:|sw:|trace:]FIELD,..." or the same with +FIELD and -FIELD. */
bool script_fields_parse(struct script_fields *fields, const char *text, struct error *error);

enum event_class event_class_of(const struct event *event);

/* Fails if a field was asked for that the event does not have. It may lack branches if
 * `others_have_branches`. */
bool script_fields_of_event(const struct script_fields *fields, const struct event *event,
			    bool hides_stacks, bool others_have_branches, unsigned *chosen,
			    struct error *error);

/* Whether any event could have `field` printed without its being a default. */
bool script_fields_ask_for(const struct script_fields *fields, enum script_field field);
