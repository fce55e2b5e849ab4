/* The fields of script -F. All that is particular to one is in its row of the table in
 * script_fields.c. */
#pragma once

#include "views/script/script_code.h"

enum { MOST_SCRIPT_FIELDS = 128 };

/* Which events have a field unless -F says otherwise. */
enum field_default {
	NEVER_BY_DEFAULT,
	ALWAYS_BY_DEFAULT,
	DEFAULT_FOR_COUNTERS, /* that is, all but tracepoints and the events that only a decoder
				 makes */
	DEFAULT_FOR_BRANCHES,
	DEFAULT_WITH_CODE, /* for all but the tracepoints whose stacks are not shown */
};

/* What a field has to print from. */
struct field_input {
	const struct resolved_sample *resolved;
	unsigned effects; /* of all the fields that the sample's event has */
	bool has_stack; /* which is to be shown */
	bool nanoseconds;
	bool is_compact; /* as ftrace's latency format */
	uint64_t time; /* as it is shown */
	size_t *data_source_width, *call_width; /* so far */
	int event_name_width, binary_width;
	struct script_frames *frames;
	struct script_code *code;
	struct tracepoint_text *trace;
};

struct script_field {
	const char *name, *help;
	enum field_default by_default;
	uint64_t needs; /* PERF_SAMPLE_ bits */
	void (*print)(struct buffer *out, const struct field_input *input); /* may be NULL */
	unsigned effects; /* enum field_effect: how it changes what other fields print */
	bool is_for_tracepoints; /* and no other events */
	bool is_for_all_records; /* and not only samples */
};

/* In the order in which they are printed. NULL after the last. */
const struct script_field *script_field_at(size_t index);
