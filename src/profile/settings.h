/* How samples are grouped into rows, and their stacks into trees. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum sort_key {
	SORT_COMM,
	SORT_PID, /* a thread, as in perf */
	SORT_TID,
	SORT_TGID, /* a process */
	SORT_CPU,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_KEY_COUNT,
};

struct sort_order {
	enum sort_key keys[SORT_KEY_COUNT];
	size_t count;
};

enum graph_style { GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED, GRAPH_NONE };
enum graph_order { ORDER_DEFAULT, ORDER_CALLER, ORDER_CALLEE };
enum graph_key { KEY_FUNCTION, KEY_ADDRESS, KEY_SRCLINE };
enum graph_value { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT };

struct graph_settings {
	enum graph_style style;
	enum graph_order order;
	enum graph_key key;
	enum graph_value value;
	double threshold; /* in percent */
	uint64_t print_limit; /* of branches under one row; 0 for all */
};

struct profile_settings {
	struct sort_order sort;
	struct graph_settings graph;
	bool children;
	double percent_limit;
};

/* Both take the text of perf's flags, --sort and -g. */
bool sort_order_parse(struct sort_order *order, const char *list, struct error *error);
bool graph_settings_parse(struct graph_settings *graph, const char *list, struct error *error);

bool sort_order_has(const struct sort_order *order, enum sort_key key);

static inline bool profile_starts_at_callers(const struct profile_settings *settings)
{
	return settings->graph.order == ORDER_DEFAULT ? settings->children
						      : settings->graph.order == ORDER_CALLER;
}

static inline bool profile_needs_lines(const struct profile_settings *settings)
{
	return sort_order_has(&settings->sort, SORT_SRCLINE) ||
	       sort_order_has(&settings->sort, SORT_SRCFILE) ||
	       (settings->graph.style != GRAPH_NONE && settings->graph.key != KEY_FUNCTION);
}
