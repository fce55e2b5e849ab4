/* The text of the options that make a filter. */
#pragma once

#include "base/error.h"
#include "machine/filter.h"

/* Adds a list separated by commas. An item file://PATH stands for that file's lines. */
bool filter_add_names(struct interner *names, const char *list, struct error *error);
/* Adds a list such as 0,2-4. */
bool filter_add_numbers(struct number_set *set, const char *list, struct error *error);
/* Adds perf's time ranges: "START,STOP" in seconds, several separated by spaces, or shares of the
 * recording such as "10%/2" and "0%-10%", several separated by commas. */
bool filter_add_times(struct number_set *set, const char *ranges, const struct recording *recording,
		      struct error *error);
