/* The tables of `sched`, in perf's layouts. Each reads the events to their end. */
#pragma once

#include "analysis/sched/sched_events.h"

#include <stdio.h>

enum latency_key { KEY_AVERAGE, KEY_LONGEST, KEY_SWITCHES, KEY_RUNTIME, KEY_TID, LATENCY_KEYS };

struct latency_layout {
	struct latency_order {
		enum latency_key keys[LATENCY_KEYS];
		size_t count;
	} order;
	bool by_thread, has_histogram, is_linear;
	bool is_of_one_cpu; /* so wake-ups elsewhere are missing */
};

bool sched_latency_print(FILE *out, struct sched_events *events,
			 const struct latency_layout *layout, struct error *error);

struct map_layout {
	bool is_compact, matches_parts;
	struct number_set cpus, coloured_cpus, coloured_tids;
	const char *names; /* separated by commas, or NULL for all */
};

bool sched_map_print(FILE *out, struct sched_events *events, const struct map_layout *layout,
		     struct error *error);

/* The session's filter says which times, CPUs and tasks. */
struct timehist_layout {
	bool only_summary, with_summary, only_idle;
	bool shows_stacks, shows_wakeups, shows_migrations, shows_next, shows_state, shows_priority;
	bool shows_cpus, shows_time_before_migration;
	uint64_t max_stack;
	struct number_set priorities;
};

bool sched_timehist_print(FILE *out, struct sched_events *events,
			  const struct timehist_layout *layout, struct error *error);

struct seconds_text {
	char text[32];
};

static inline struct seconds_text seconds_text(uint64_t ns)
{
	struct seconds_text out;

	snprintf(out.text, sizeof out.text, "%llu.%06llu", (unsigned long long)ns / 1000000000,
		 (unsigned long long)ns % 1000000000 / 1000);
	return out;
}
