/* Samples added up by stack. It grows with distinct stacks, not with samples, and needs no names.
 */
#pragma once

#include "profile/history.h"
#include "profile/settings.h"

struct weight {
	uint64_t period, samples;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

enum branch_mark {
	MARK_MISPREDICTED = 1,
	MARK_ABORTED = 2,
	MARK_IN_TRANSACTION = 4,
};

/* What the sort keys tell samples apart by, besides code. What they do not use is 0. It is compared
 * as bytes, so it has no padding. */
struct sample_context {
	const char *comm;
	const struct thread *thread, *main_thread;
	union {
		uintptr_t payload; /* its number, while samples are read */
		const char *trace; /* its text, after that */
	};
	int32_t cpu;
	uint32_t event;
	uint32_t source; /* of a branch: a location, and later a place among the sources */
	uint16_t cycles, marks;
};

struct tally_entry {
	uint32_t context, stack;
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
	uint32_t ticks; /* that it stands for */
};

/* Code that ran straight from the target of one recorded branch to the source of the next. */
struct timed_block {
	uint32_t first, last; /* locations */
	uint64_t runs, cycles;
};

/* All zeroes is an empty one. */
struct tally {
	ARRAY(struct tally_entry) entries;
	ARRAY(struct weight) event_totals; /* hidden samples too; may be shorter than the events */
	struct interner contexts, stacks;
	struct interner payloads; /* as a payload_printer takes them */
	struct buffer latest_payload;
	struct map entry_by_key;
	uint32_t latest_context;
	struct history history;
	struct branch_statistics branches;
	ARRAY(struct timed_sample) timeline;
	ARRAY(struct timed_block) blocks;
	struct map block_by_ends;
};

/* Reads the session to its end. */
bool tally_samples(struct tally *tally, struct session *session,
		   const struct profile_settings *settings, struct error *error);

/* Adds its weight to the entry that has the same three keys, and returns that one's index. */
uint32_t tally_add(struct tally *tally, struct tally_entry entry);

/* Leaves that many eighths of each weight, and drops what has become too light to matter. It is for
 * a tally without a timeline, payloads or a history. */
void tally_fade(struct tally *tally, unsigned eighths);

/* For the same kind of tally: see locations_drop_unused. Nothing else may hold their numbers. */
void tally_drop_unused_locations(struct tally *tally, struct locations *locations);

/* With only what tells rows apart. */
struct sample_context tally_narrow_context(struct sample_context context,
					   const struct profile_settings *settings);

static inline const struct sample_context *tally_context(const struct tally *tally, uint32_t id)
{
	return tally->contexts.values.items[id].bytes;
}

static inline struct stack tally_stack(const struct tally *tally, uint32_t id)
{
	const struct interned *stack = &tally->stacks.values.items[id];

	return (struct stack){ stack->bytes, stack->size / sizeof(uint32_t) };
}

void tally_free(struct tally *tally);
