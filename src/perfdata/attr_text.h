/* An event's attributes as text, with perf's names. Those that are 0 are left out. */
#pragma once

#include "perfdata/recording.h"

#include <stdio.h>

/* Each goes on from the event's name. */
enum attr_layout { ATTR_IN_HEADER, ATTR_AS_LIST, ATTR_AS_TABLE };

void attr_text_print(FILE *out, const struct event *event, enum attr_layout layout);

/* A line for each, between two rules, as -v shows them. */
void attr_text_print_table(FILE *out, const struct event *event);
