/* A recording's samples with their threads and their stacks of named frames, for views that lay
 * stacks out themselves. Numbers are indexes into the timeline's arrays, and all text is safe to
 * print. */
#pragma once

#include "profile/diagnosis.h"
#include "profile/tally.h"

struct timeline_settings {
	bool keeps_samples; /* else there are only totals, which do not grow with the recording */
	bool keeps_addresses; /* else a function has one frame, with no address, file or line */
	bool needs_lines; /* with addresses; it takes reading the line tables */
	struct diagnosis *diagnosis; /* gets the samples too, or NULL */
};

/* Functions of one name in one binary are one. A function's inlined copies are another. */
struct timeline_function {
	const char *name; /* for all unnamed code in a binary, "[libc.so.6]"; or "[unknown]" */
	const struct binary *binary; /* NULL where nothing was mapped, and for a cut */
	bool is_named, is_inlined, in_kernel;
	bool is_cut; /* "[cut: REASON]", the last frame of a stack that is not whole */
};

struct timeline_frame {
	uint32_t function;
	uint32_t location; /* in the session's locations; inlined frames share their caller's */
	uint64_t address; /* where it was looked up: see `offset` in binary/binary.h */
	const char *file; /* NULL if not known */
	uint32_t line;
};

/* Leaf first, and never empty. A sample that was recorded without a stack has its own frame. */
struct timeline_stack {
	const uint32_t *frames;
	size_t count;
};

/* A thread is another one under each name that it had. */
struct timeline_thread {
	const char *comm;
	int32_t pid, tid;
};

/* All the samples that agree in these. */
struct timeline_total {
	uint32_t event; /* in the session's recording */
	uint32_t thread, stack;
	struct weight weight;
};

struct timeline_sample {
	uint64_t time, period; /* the time is 0 if it was not recorded */
	uint32_t total; /* has its event, thread and stack */
	int32_t cpu; /* -1 if it was not recorded */
};

/* All zeroes is an empty one. It has only the functions, frames and threads that totals use. */
struct timeline {
	ARRAY(struct timeline_sample) samples; /* as read, which is in order of time */
	ARRAY(struct timeline_total) totals;
	ARRAY(struct timeline_thread) threads;
	ARRAY(struct timeline_frame) frames;
	ARRAY(struct timeline_function) functions;
	struct interner stacks;
	struct interner names; /* equal names of functions have equal addresses */
};

/* Reads the session to its end. The session must outlast the timeline, which is to be freed even
 * after a failure. Filters of binaries and functions go by where a sample itself is. */
bool timeline_read(struct timeline *timeline, struct session *session,
		   const struct timeline_settings *settings, struct progress *progress,
		   struct error *error);

static inline uint32_t timeline_stack_count(const struct timeline *timeline)
{
	return (uint32_t)timeline->stacks.values.count;
}

static inline struct timeline_stack timeline_stack(const struct timeline *timeline, uint32_t id)
{
	const struct interned *stack = &timeline->stacks.values.items[id];

	return (struct timeline_stack){ stack->bytes, stack->size / sizeof(uint32_t) };
}

static inline const struct timeline_function *timeline_function_of(const struct timeline *timeline,
								   uint32_t frame)
{
	return &timeline->functions.items[timeline->frames.items[frame].function];
}

void timeline_free(struct timeline *timeline);
