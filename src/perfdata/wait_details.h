/* What plumb keeps in the raw field of a wait, and of a waker's sample: see file-format.md. */
#pragma once

#include "base/wait_cause.h"
#include "perfdata/sample.h"

/* All zeroes says nothing. */
struct wait_details {
	int32_t other_tid; /* of a wait, the thread that ended it; of a waker, the one that it woke
			    */
	enum wait_cause cause;
	bool is_unfinished; /* the recording ended first */
	bool is_sum; /* of several short waits, at some time after them */
	bool was_ended_by_interrupt;
};

enum {
	DETAILS_CAUSE_SHIFT = 23,
	DETAILS_CAUSE_MASK = 0x1f,
	DETAILS_UNFINISHED = 1 << 28,
	DETAILS_SUM = 1 << 29,
	DETAILS_INTERRUPT = 1 << 30,
	DETAILS_TID_MASK = (1 << DETAILS_CAUSE_SHIFT) - 1,
};

static inline uint32_t wait_details_encode(struct wait_details details)
{
	return ((uint32_t)details.other_tid & DETAILS_TID_MASK) |
	       (uint32_t)details.cause << DETAILS_CAUSE_SHIFT |
	       (details.is_unfinished ? DETAILS_UNFINISHED : 0U) |
	       (details.is_sum ? DETAILS_SUM : 0U) |
	       (details.was_ended_by_interrupt ? DETAILS_INTERRUPT : 0U);
}

static inline struct wait_details wait_details_of(const struct sample *sample)
{
	struct cursor raw = sample->raw;
	uint32_t word = raw.left == sizeof word ? cursor_u32(&raw) : 0;
	uint32_t cause = word >> DETAILS_CAUSE_SHIFT & DETAILS_CAUSE_MASK;

	return (struct wait_details){ (int32_t)(word & DETAILS_TID_MASK),
				      cause < CAUSE_CPU_QUEUE ? cause : CAUSE_OTHER,
				      word & DETAILS_UNFINISHED, word & DETAILS_SUM,
				      word & DETAILS_INTERRUPT };
}
