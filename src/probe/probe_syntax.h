/* perf's notation for probes and their arguments. All text is kept in the arena. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

/* [NAME=]VALUE[:TYPE][@user] */
struct probe_argument {
	const char *name, *type; /* or NULL */
	const char *value;
	bool is_in_user_memory;
};

struct probe_arguments {
	struct probe_argument *items;
	size_t count, capacity;
};

/* Appends those in a list with spaces between them. */
bool probe_arguments_parse(struct arena *arena, const char *text, struct probe_arguments *arguments,
			   struct error *error);

/* FUNCTION[@SOURCE][:LINE|+OFFSET|%return], SOURCE:LINE, or a USDT probe. */
struct probe_point {
	const char *function, *source; /* either may be NULL */
	const char *usdt; /* as sdt_PROVIDER:NAME with wildcards; or NULL */
	uint64_t offset;
	uint64_t line, last_line; /* from the function's first, if there is one */
	bool has_line, has_last_line, on_return;
};

/* A range of lines ends with +COUNT or -LAST, and only it may be a whole source. */
bool probe_point_parse(struct arena *arena, const char *text, bool is_range,
		       struct probe_point *point, struct error *error);

/* [[GROUP:]EVENT=]POINT [ARGUMENT...] */
struct probe_spec {
	const char *group, *event; /* or NULL */
	struct probe_point point;
	const char *point_text;
	struct probe_arguments arguments;
};

/* Free its arguments even if it fails. */
bool probe_spec_parse(struct arena *arena, const char *text, struct probe_spec *spec,
		      struct error *error);

/* With an underscore for all that tracefs does not take in a name. */
const char *probe_name_from(struct arena *arena, const char *text);

/* Wildcards, joined by !, &, | and parentheses. */
bool probe_filter_takes(const char *filter, const char *name);
