/* Finds functions and lines in DWARF. The binary must have some. */
#pragma once

#include "probe/probed_binary.h"

/* The unit, and then each function, inlined function and block that holds an address. */
struct scopes {
	Dwarf_Die *items;
	size_t count, capacity;
};

/* Replaces `scopes`, which are empty if there are none. */
void dwarf_scopes_at(struct probed_binary *binary, uint64_t address, struct scopes *scopes);

struct dwarf_place {
	uint64_t address;
	Dwarf_Die function; /* whose variables count there; all zeroes for the one with a symbol */
};

struct dwarf_places {
	struct dwarf_place *items;
	size_t count, capacity;
};

/* Appends the entry of each copy of a function, inlined or not. `source` may be NULL. */
void dwarf_find_function(struct probed_binary *binary, const char *name, const char *source,
			 struct dwarf_places *places);

/* Whether `chosen` is the path, or its last parts. */
bool source_is(const char *path, const char *chosen);

/* A statement in the line table. */
typedef void statement_taker(void *context, const char *path, uint64_t line, uint64_t address);

/* In one function's code or, for NULL, in all. */
void dwarf_for_each_statement(struct probed_binary *binary, Dwarf_Die *function, const char *source,
			      statement_taker *take, void *context);

/* Appends the first statement of that line in each copy of a function that has it. */
void dwarf_find_line(struct probed_binary *binary, Dwarf_Die *function, const char *source,
		     uint64_t line, struct dwarf_places *places);
