/* What stands out in a recording. All zeroes is an empty one. */
#pragma once

#include "analysis/doctor/diagnosis.h"
#include "analysis/profile/tally.h"

enum { SUMMARY_LENGTH = 20 }; /* of each list, at most */

/* A function, a line, or a place where threads wait. */
struct hot_spot {
	const char *function, *binary;
	const char *file; /* of a line; else NULL */
	uint32_t line;
	const char *cause; /* of a wait; else NULL */
	bool is_inlined;
	struct weight self;
	uint64_t total; /* the period with its callees' */
};

struct path_frame {
	const char *function;
	uint32_t repeats; /* see recursion.h */
	bool is_inlined;
};

/* A function and its nearest callers. */
struct hot_path {
	struct weight weight;
	const struct path_frame *frames; /* leaf first */
	size_t length;
	bool is_whole; /* else its stacks go on, in several ways */
};

struct hot_spots {
	struct hot_spot *items;
	size_t count, capacity;
};

/* Its lists are heaviest first, and without waits. */
struct event_summary {
	const char *name;
	bool counts_nanoseconds;
	struct weight total;
	struct hot_spots functions, lines;
	ARRAY(struct hot_path) paths;
};

struct summary {
	ARRAY(struct event_summary) events;
	struct hot_spots waits;
	uint64_t waited; /* by all threads, in nanoseconds */
	struct findings findings;
	struct arena arena;
};

/* Reads the diagnosis's session to its end, which must outlast the summary. */
bool summary_read(struct summary *summary, struct diagnosis *diagnosis, struct progress *progress,
		  struct error *error);

void summary_free(struct summary *summary);
