/* The keys that tell a profile's rows apart, order them, and are their columns. */
#pragma once

#include "analysis/profile/sort_keys.h"

enum { MOST_SORT_KEYS = 32 };

/* As the user has given them, measures too. */
struct key_list {
	const struct sort_key *keys[MOST_SORT_KEYS];
	size_t count;
	bool adds_to_default;
};

struct sort_order {
	/* Those that tell rows apart. */
	const struct sort_key *keys[MOST_SORT_KEYS];
	size_t count;

	struct key_list sorted_by, fields; /* from --sort and --fields */
	struct key_list ranking; /* from sort_order_settle; empty to go by the share */
	struct arena *field_keys; /* NULL unless tracepoints' fields may be keys */
};

/* These take the texts of --sort and --fields. */
bool sort_order_parse(struct sort_order *order, const char *list, struct error *error);
bool sort_order_parse_fields(struct sort_order *order, const char *list, struct error *error);

/* For a list that is known to be right. */
struct sort_order sort_order_of(const char *list);

/* Works out the keys and the ranking. The default is not used if there are fields. */
bool sort_order_settle(struct sort_order *order, const char *default_list, struct error *error);

/* Fails for a key that was taken for a tracepoint's field, and is none. */
bool sort_order_check_fields(const struct sort_order *order, const struct recording *recording,
			     struct error *error);

/* Has the key of that name show all its digits, or its whole path. */
void sort_order_show_in_full(struct sort_order *order, const char *name);

/* SIZE_MAX if it tells no rows apart. */
size_t sort_order_column(const struct sort_order *order, const struct sort_key *key);

static inline bool key_list_replaces_default(const struct key_list *list)
{
	return list->count && !list->adds_to_default;
}

bool key_list_has(const struct key_list *list, const struct sort_key *key);
/* Unless it has it, or is full. */
bool key_list_add(struct key_list *list, const struct sort_key *key);

bool sort_order_needs_lines(const struct sort_order *order);

/* The PERF_SAMPLE_ bits that its keys need. */
uint64_t sort_order_needs(const struct sort_order *order);

/* For help: each key in turn. Fails after the last. */
bool sort_key_help(size_t index, const char **name, const char **help);
