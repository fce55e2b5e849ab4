/* One machine's system calls by number, and which of them the user asked for. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/spelling.h"
#include "syscalls/signature.h"

struct syscall_type {
	const struct abi *abi;
	char *name; /* NULL if it has none */
	struct signature signature;
	bool is_chosen;
};

struct syscall_pattern {
	char *text;
	bool excludes;
};

struct syscall_table {
	const struct abi *abis[ABI_WIDTH_COUNT]; /* the second may be NULL */
	ARRAY(struct syscall_pattern) patterns; /* without any, all calls are chosen */
	ARRAY(struct syscall_type *) types;
	struct map by_number;
	bool ignores_descriptors; /* for the caller to set */
	bool has_looked_for_descriptors, shows_descriptors;
};

/* For a machine that it does not know, it has only numbers. Returns whether it has names. */
bool syscall_table_init(struct syscall_table *table, const char *machine);

bool syscall_table_init_for_host(struct syscall_table *table);

/* Chooses or excludes the calls whose names match a shell pattern, or for "file" those that take a
 * path. Fails if there are none. It is for before the first syscall_table_find. */
bool syscall_table_choose(struct syscall_table *table, const char *pattern, bool excludes,
			  struct spelling *spelling);

/* Never NULL. It lasts as long as the table. */
const struct syscall_type *syscall_table_find(struct syscall_table *table, enum abi_width width,
					      int64_t number);

/* Whether it must be recorded: it is chosen, or it changes what the descriptors of those stand for.
 */
bool syscall_table_needs(struct syscall_table *table, const struct syscall_type *type);

void syscall_table_free(struct syscall_table *table);
