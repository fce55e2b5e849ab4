/* The text of the options that make a filter. */
#pragma once

#include "base/error.h"
#include "base/text_list.h"
#include "session/filter.h"

struct filter_options {
	/* Lists separated by commas. An item file://PATH stands for that file's lines. */
	struct text_list comms, dsos, symbols;
	struct text_list pids, tids, cpus; /* such as 0,2-4 */
	/* "START,STOP" in seconds, several separated by spaces; or shares of the recording such as
	 * "10%/2" and "0%-10%", several separated by commas. May be NULL. */
	const char *times;
	const char *parallelisms, *socket, *part_of_symbol; /* may be NULL */
	uint64_t address_range; /* of each address among the symbols; 0 for 1 */
	struct hidden_code hidden;
};

bool filter_parse(struct filter *filter, const struct filter_options *options,
		  const struct recording *recording, struct error *error);

/* Adds a list such as 0,2-4. */
bool filter_add_numbers(struct number_set *set, const char *list, struct error *error);

struct filter_options filter_options_copy(const struct filter_options *options);
void filter_options_free(struct filter_options *options);
