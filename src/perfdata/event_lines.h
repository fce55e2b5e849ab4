/* A line for each event, as evlist prints them. */
#pragma once

#include "perfdata/recording.h"

#include <stdio.h>

struct event_detail {
	bool frequency, attributes, groups, trace_fields;
};

/* For one of evlist's flags -F, -v and -g. Anything else asks for names alone. */
struct event_detail event_lines_detail(const char *flag);

void event_lines_print(FILE *out, const struct recording *recording, struct event_detail detail);
