/* Taken branches, as the hardware recorded them just before a sample. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#include <linux/perf_event.h>

struct branch {
	uint64_t from, to;
	uint16_t cycles; /* since the branch before; 0 if not known */
	uint8_t type; /* PERF_BR_*, or PERF_BR_MAX plus PERF_BR_NEW_* */
	uint8_t speculation; /* PERF_BR_SPEC_* */
	bool mispredicted, predicted; /* neither, if not known */
	bool in_transaction, aborted;
};

enum { BRANCH_TYPE_COUNT = 2 * PERF_BR_MAX };

static inline size_t branch_count(struct cursor branches)
{
	return branches.left / sizeof(struct perf_branch_entry);
}

/* They are stored newest first. */
struct branch branch_next(struct cursor *branches);

/* Leaves out its cycles, type and speculation. */
void branch_encode(struct buffer *out, const struct branch *branch);

/* Some kernels hand out the hardware's unused slots too. */
static inline bool branch_is_empty(const struct branch *branch)
{
	return !branch->from && !branch->to;
}

/* perf's name for it, or "". */
const char *branch_type_name(unsigned type);
