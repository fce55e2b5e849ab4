/* Follows a C expression from a variable to the value that a probe fetches. Types are DWARF's,
 * BTF's or those of a USDT probe. */
#pragma once

#include "probe/probe_syntax.h"

#include <elfutils/libdw.h>

struct type {
	const struct type_source *source; /* NULL if it is not known */
	Dwarf_Die die;
	const void *btf;
	uint32_t id;
};

/* Past any typedefs and qualifiers. */
struct type_facts {
	enum { TYPE_OTHER, TYPE_SIGNED, TYPE_UNSIGNED, TYPE_POINTER, TYPE_ARRAY, TYPE_STRUCT } kind;
	uint64_t size;
	struct type target; /* of a pointer or an array */
	bool may_be_address; /* though it is a number */
};

struct member {
	struct type type;
	uint64_t bit_offset;
	uint64_t bit_size; /* 0 unless it is a bit field */
};

struct type_source {
	struct type_facts (*describe)(struct type type);
	/* Also among its members that have no name. */
	bool (*find_member)(struct type structure, const char *name, struct member *member);
	const char *(*name)(struct type type, struct arena *arena);
};

struct value {
	enum { VALUE_GONE, VALUE_DIRECT, VALUE_IN_MEMORY, VALUE_STATIC } place;
	/* What fetches it, or else its address before `offset`. A static one has its symbol, or ""
	 * for an offset in its file. */
	const char *base;
	int64_t offset;
	struct type type;
};

struct variable {
	const char *name;
	struct value value;
	bool is_parameter, is_global;
};

/* Inner ones come first. */
struct variables {
	struct variable *items;
	size_t count, capacity;
};

/* `path` is what follows the variable in the argument, such as "->next.count". Returns the text
 * that fetches it, with its type; or NULL. */
const char *value_fetch(struct arena *arena, struct value value, const char *path,
			const struct probe_argument *argument, struct error *error);
