/* The grammar of -e: takes a list apart without knowing what any name means. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

/* NAME/TERMS/MODIFIERS. Without terms, any modifiers are still in the name, since only its meaning
 * tells "cycles:u" from "sched:sched_switch". */
struct event_text {
	const char *name;
	const char *terms; /* NULL if it has none */
	const char *modifiers;
};

/* A group in braces, or one event. */
struct event_item {
	ARRAY(struct event_text) events;
	bool is_group;
	const char *group_name; /* or NULL */
	const char *group_modifiers;
};

/* Reads the item at `*text` and steps past it. At the end of the list, it has no events. The caller
 * frees them, and all text is in `arena`. */
bool event_syntax_next_item(struct arena *arena, const char **text, struct event_item *item,
			    struct error *error);

struct term {
	const char *name;
	const char *value; /* without its quotes; NULL if it has none */
};

/* Reads NAME or NAME=VALUE and steps past it. Returns false at the end. */
bool event_syntax_next_term(struct arena *arena, const char **terms, struct term *term);

/* Decimal, or hexadecimal after 0x. */
bool event_syntax_number(const char *text, uint64_t *value);

/* What follows `prefix`, in any letter case, or NULL if `text` starts otherwise. */
const char *event_syntax_after(const char *text, const char *prefix);

/* The length of the function's name at the start of `text`, which may be as C++ has it. */
size_t event_syntax_function_length(const char *text);
