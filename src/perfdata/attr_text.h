#pragma once

#include <linux/perf_event.h>
#include <stdio.h>

/* Prints ", name = value" for each field that is set, as perf's --header does. */
void attr_text_print(FILE *out, const struct perf_event_attr *attr);

/* The same with a line for each, as `perf record -vv` does. */
void attr_text_print_table(FILE *out, const struct perf_event_attr *attr);
