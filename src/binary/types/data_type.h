/* The layouts of the types that a binary's DWARF describes. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/interner.h"

#include <elfutils/libdw.h>

/* Texts are safe to print. */
struct data_member {
	const char *name, *type_name; /* the first is "" for a base class, or one without a name */
	uint64_t offset, size; /* in the outermost type */
	uint32_t depth;
	bool has_members; /* which follow it */
};

struct data_type {
	const char *name;
	uint64_t size;
	ARRAY(struct data_member) members;
};

/* All zeroes is an empty one. Types of one name, size and list of members are one. */
struct data_types {
	ARRAY(struct data_type *) all;
	struct interner keys;
	struct arena arena;
};

const struct data_type *data_types_find(struct data_types *types, Dwarf_Die *type);

/* The innermost members at that offset, as a.b.c; or nothing. */
void data_type_add_path(struct buffer *out, const struct data_type *type, uint64_t offset);

void data_types_free(struct data_types *types);

/* A place in an object. */
struct typed_place {
	Dwarf_Die type;
	int64_t offset;
};

/* Of a variable, a member, a pointer or an array. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);

/* 0 if it is not known. */
uint64_t type_size(Dwarf_Die *type);

/* Fails unless it is a pointer or a reference to something of a known type. */
bool type_pointee(Dwarf_Die *type, Dwarf_Die *pointee);

/* Goes from an array to one of its elements. */
void typed_place_leave_arrays(struct typed_place *place);

/* Goes to the innermost member there. Fails in padding or a union. */
bool typed_place_enter_members(struct typed_place *place);
