/* Samples added up by stack. It grows with distinct stacks, not with samples, and needs no names.
 */
#pragma once

#include "analysis/profile/history.h"
#include "analysis/profile/settings.h"
#include "analysis/profile/stack_matcher.h"
#include "base/prefix_tree.h"

struct weight {
	uint64_t period, samples;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

static inline struct weight weight_less(struct weight whole, struct weight part)
{
	return (struct weight){ whole.period - part.period, whole.samples - part.samples };
}

/* What few reports need, and so is kept apart. */
struct extra_sums {
	double latency; /* each period, divided among the threads that were running */
	uint64_t by_mode[MEASURE_GUEST_USER - MEASURE_KERNEL + 1];
	uint64_t costs[3];
};

static inline void extra_sums_add(struct extra_sums *sum, const struct extra_sums *more)
{
	sum->latency += more->latency;
	for (size_t i = 0; i < COUNT_OF(sum->by_mode); i++)
		sum->by_mode[i] += more->by_mode[i];
	for (size_t i = 0; i < COUNT_OF(sum->costs); i++)
		sum->costs[i] += more->costs[i];
}

/* What tells samples apart, besides code. It is compared as bytes, so it has no padding, and what
 * is not used is 0. A stored one ends after the values that it has: see sample_context_copy. */
struct sample_context {
	uint32_t event;
	uint32_t source; /* of a branch: a location, and later a place among the sources */
	uint64_t value_count;
	const char *comm; /* these two only if the settings keep threads */
	const struct thread *thread;
	union sort_value
		values[MOST_SORT_KEYS]; /* by column. A payload's is at first its number. */
};

static inline size_t sample_context_size(const struct sample_context *context)
{
	return offsetof(struct sample_context, values) +
	       (size_t)context->value_count * sizeof *context->values;
}

static inline void sample_context_copy(struct sample_context *to, const struct sample_context *from)
{
	memcpy(to, from, sample_context_size(from));
}

struct tally_entry {
	uint32_t context;
	uint32_t stack; /* its innermost node, or NO_PARENT if it is empty */
	uint32_t leaf; /* where the samples themselves are, or the targets of branches */
	struct weight weight;
};

/* Of the branches whose type was recorded. */
struct branch_statistics {
	uint64_t total, by_type[BRANCH_TYPE_COUNT];
	uint64_t forwards, backwards; /* of the conditional ones */
	uint64_t across_small_pages, across_large_pages; /* of 4 KiB but not 2 MiB, and of 2 MiB */
};

struct timed_sample {
	uint64_t time, period;
	uint32_t entry;
	uint16_t ticks; /* that it stands for */
	bool is_wait; /* which lasted for its period, up to its time */
};

/* Code that ran straight from the target of one recorded branch to the source of the next. */
struct timed_block {
	uint32_t first, last; /* locations */
	uint64_t runs, cycles;
};

/* A stack mostly begins as its thread's last one did, and that part needs no looking up. */
enum { RECENT_STACKS = 32 };

struct stack_room {
	uint32_t *items;
	size_t count, capacity;
};

/* All zeroes is an empty one. */
struct tally {
	/* The queue's thread writes these. The recent stacks keep them off the others' cache lines.
	 */
	ARRAY(struct tally_entry) entries;
	struct prefix_tree stacks; /* of locations */
	ARRAY(uint32_t) first_entry_by_stack; /* 1 more than its index, by 1 more than the node */
	struct map entry_by_key; /* of the others, which most stacks do not have */
	ARRAY(struct extra_sums) extras_by_entry; /* if the settings have those; may be shorter */
	ARRAY(struct timed_sample) timeline;
	struct stack_room recent_nodes[RECENT_STACKS], recent_locations[RECENT_STACKS];

	ARRAY(struct weight) event_totals; /* hidden samples too; may be shorter than the events */
	ARRAY(double) latency_by_event; /* likewise, if the settings have extra sums */
	struct stack_matcher parents, ignored_callees;
	struct interner contexts;
	struct interner payloads; /* as a payload_printer takes them */
	struct buffer latest_payload;
	uint32_t latest_context;
	struct history history;
	struct branch_statistics branches;
	ARRAY(struct timed_block) blocks;
	struct map block_by_ends;
};

/* Reads on until the monotonic clock has reached `deadline`, and then gives READ_ONE. After
 * READ_END no samples can be added. */
enum read_result tally_samples_until(struct tally *tally, struct session *session,
				     const struct profile_settings *settings, uint64_t deadline,
				     struct error *error);

/* Reads the session to its end. */
bool tally_samples(struct tally *tally, struct session *session,
		   const struct profile_settings *settings, struct error *error);

/* Leaves that many eighths of each weight, and drops what has become too light to matter. It is for
 * a tally without a timeline, payloads, extra sums or a history. */
void tally_fade(struct tally *tally, unsigned eighths);

/* For the same kind of tally: see locations_drop_unused. Nothing else may hold their numbers. */
void tally_drop_unused_locations(struct tally *tally, struct session *session);

/* For the same kind of tally: has the machine keep the threads that it points to. */
void tally_keep_threads(const struct tally *tally, const struct sort_order *sort);

static inline uint32_t tally_number_context(struct tally *tally,
					    const struct sample_context *context)
{
	return intern(&tally->contexts, context, sample_context_size(context));
}

static inline const struct sample_context *tally_context(const struct tally *tally, uint32_t id)
{
	return tally->contexts.values.items[id].bytes;
}

/* It lasts until `room` is used again. */
struct stack tally_stack(const struct tally *tally, uint32_t node, struct stack_room *room);

void tally_free(struct tally *tally);
