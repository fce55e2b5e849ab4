/* How to sample, and the event attributes that ask the kernel for that. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <stdint.h>

enum stack_method {
	STACKS_NONE,
	STACKS_LBR, /* the kernel's chain, and the calls that the hardware has recorded */
	STACKS_FRAME_POINTERS,
	STACKS_KERNEL_COPY,
	STACKS_BPF_COPY,
};

enum { LARGEST_KERNEL_COPY = 65528 };

struct sampling {
	uint64_t frequency; /* in Hz; used when `period` is 0 */
	uint64_t period;
	bool with_cpu;
	bool events_were_chosen; /* by the user, who is then told of any that is replaced */

	enum stack_method stacks;
	uint32_t copy_size; /* 0 for as much as the method can; with frame pointers, for no copy */
	uint16_t chain_depth; /* of a frame-pointer chain; 0 for the kernel's limit */
	uint64_t register_mask; /* what to record beside a copy */

	uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_*; 0 to record no branches */

	size_t ring_size; /* of each CPU's ring of samples; 0 to choose one */
};

/* Fills in `usual` if no frequency is set, and lowers one that the kernel would refuse. */
void sampling_settle_frequency(struct sampling *sampling, uint64_t usual,
			       const struct notices *notices);

/* Completes the attributes of an event that starts when its task execs. */
void sampling_configure(const struct sampling *sampling, struct perf_event_attr *attr);

/* An event that takes no samples, but reports mappings, names, forks and exits. Its records end
 * like those of the events above. */
struct perf_event_attr sampling_tracker(const struct sampling *sampling);
