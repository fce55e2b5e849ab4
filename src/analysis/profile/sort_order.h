/* The keys that a profile is sorted by, which are also its columns. */
#pragma once

#include "analysis/profile/sort_keys.h"

enum { MOST_SORT_KEYS = 32 };

struct sort_order {
	const struct sort_key *keys[MOST_SORT_KEYS];
	size_t count;
	bool adds_to_default; /* until sort_order_settle has put the default in front */
};

/* Takes the text of --sort. */
bool sort_order_parse(struct sort_order *order, const char *list, struct error *error);

/* For a list that is known to be right. */
struct sort_order sort_order_of(const char *list);

bool sort_order_settle(struct sort_order *order, const char *default_list, struct error *error);

bool sort_order_needs_lines(const struct sort_order *order);

/* The PERF_SAMPLE_ bits that its keys need. */
uint64_t sort_order_needs(const struct sort_order *order);

/* For help: each key in turn. Fails after the last. */
bool sort_key_help(size_t index, const char **name, const char **help);
