/* How samples are grouped into rows, and their stacks into trees. */
#pragma once

#include "analysis/profile/sort_order.h"

#include <regex.h>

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
	uint64_t print_limit; /* of nodes under one row; 0 for all */
	bool shows_history; /* the branches taken before a sample go ahead of its callers */
};

enum grouping {
	GROUPS_AS_RECORDED,
	GROUPS_NONE,
	GROUPS_OR_ALL_AS_ONE, /* if it has no groups */
};

/* Appends a printable C string for each payload: an event's index as a uint32_t, then raw data. */
typedef void payload_printer(struct session *session, const struct interner *payloads,
			     struct buffer *texts);

struct profile_settings {
	struct sort_order sort;
	struct graph_settings graph;
	enum grouping grouping;
	bool children;
	bool counts_branches; /* and not samples */
	bool is_of_tracepoints; /* and no other events */
	payload_printer *print_payloads; /* for keys that are ABOUT_PAYLOAD */
	double percent_limit;
	bool is_relative; /* shares are of what passes the filter */
	bool shows_full_paths, shows_nanoseconds;
	bool is_tidy; /* for a person: recursion is folded, and names lose what compilers add */
	bool is_compared; /* so those names too, whether a function is inlined or not */
	uint64_t time_quantum; /* 0 for the usual one */
	uint64_t leading_member; /* of a group, by which its rows are ordered */
	const regex_t *parent, *ignored_callees; /* may be NULL */
	bool needs_parent; /* for a sample to be shown */
	struct key_list measures; /* the columns of numbers, unless fields replace them */
	bool has_extra_sums;
	/* What the tally keeps besides what the rows need. */
	bool keeps_threads, keeps_timeline, times_blocks;
	bool keeps_language_stacks; /* even if no others are needed */
	bool counts_ticks; /* as samples, for formats whose readers go by their number */
	const struct thread *only_thread; /* or NULL; it needs `keeps_threads` */
	struct diagnosis *diagnosis; /* gets the samples too, unless NULL */
};

/* Takes the text of -g. */
bool graph_settings_parse(struct graph_settings *graph, const char *list, struct error *error);

/* The columns of numbers that flags ask for. */
struct measure_choice {
	bool samples, period, modes;
	bool latency, latency_first;
};

/* Applies the default keys, which are those for the kind of profile if `default_list` is NULL.
 * Fails if a key does not suit that kind. */
bool profile_settle_sort(struct profile_settings *settings, const char *default_list,
			 struct measure_choice choice, struct error *error);

static inline bool profile_starts_at_callers(const struct profile_settings *settings)
{
	return settings->graph.order == ORDER_DEFAULT ? settings->children
						      : settings->graph.order == ORDER_CALLER;
}

static inline bool profile_needs_lines(const struct profile_settings *settings)
{
	return sort_order_needs_lines(&settings->sort) ||
	       (settings->graph.style != GRAPH_NONE && settings->graph.key != KEY_FUNCTION);
}
