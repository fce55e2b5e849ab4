/* One machine's system calls by number, and which of them the user asked for. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/spelling.h"
#include "syscalls/signature.h"

struct call_type {
	const struct abi *abi;
	char *name; /* NULL if it has none */
	struct signature signature;
	bool is_chosen;
};

struct call_pattern {
	char *text;
	bool excludes;
};

struct call_table {
	const struct abi *abis[ABI_WIDTH_COUNT]; /* the second may be NULL */
	ARRAY(struct call_pattern) patterns; /* without any, all calls are chosen */
	ARRAY(struct call_type *) types;
	struct map by_number;
	bool ignores_descriptors; /* for the caller to set */
	bool has_looked_for_descriptors, shows_descriptors;
};

/* For a machine that it does not know, it has only numbers. Returns whether it has names. */
bool call_table_init(struct call_table *table, const char *machine);

bool call_table_init_for_host(struct call_table *table);

/* Chooses or excludes the calls whose names match a shell pattern, or for "file" those that take a
 * path. Fails if there are none. It is for before the first call_table_find. */
bool call_table_choose(struct call_table *table, const char *pattern, bool excludes,
		       struct spelling *spelling);

/* Never NULL. It lasts as long as the table. */
const struct call_type *call_table_find(struct call_table *table, enum abi_width width,
					int64_t number);

/* Whether it must be recorded: it is chosen, or it changes what the descriptors of those stand for.
 */
bool call_table_needs(struct call_table *table, const struct call_type *type);

void call_table_free(struct call_table *table);
