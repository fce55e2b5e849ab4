#include "capture/sampling.h"

#include "capture/event_open.h"

#include <inttypes.h>
#include <time.h>

void sampling_settle_frequency(struct sampling *sampling, uint64_t usual,
			       const struct notices *notices)
{
	long most = kernel_setting("perf_event_max_sample_rate", 0);
	bool was_chosen = sampling->frequency && sampling->frequency != UINT64_MAX;

	if (!sampling->frequency)
		sampling->frequency = usual;
	if (sampling->period || most <= 0 || sampling->frequency <= (uint64_t)most)
		return;
	if (was_chosen)
		notify(notices,
		       "sampling at %ld Hz, not %" PRIu64
		       ": that is kernel.perf_event_max_sample_rate\n"
		       "  For more: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
		       most, sampling->frequency, sampling->frequency);
	sampling->frequency = (uint64_t)most;
}

static void configure_shared(const struct sampling *sampling, struct perf_event_attr *attr)
{
	attr->size = sizeof *attr;
	attr->sample_type =
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (sampling->with_cpu)
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->sample_id_all = 1;
	attr->disabled = 1;
	attr->enable_on_exec = 1;
	attr->inherit = 1;
	/* A clock that the recorder can read too. */
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static void configure_branches(uint64_t filter, struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = filter;
}

static void configure_stacks(const struct sampling *sampling, struct perf_event_attr *attr)
{
	uint32_t size = sampling->copy_size;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (sampling->stacks == STACKS_LBR) {
		configure_branches(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_HW_INDEX,
				   attr);
		return;
	}
	if (sampling->stacks == STACKS_FRAME_POINTERS) {
		attr->sample_max_stack = sampling->chain_depth;
		if (!size)
			return;
	} else {
		attr->exclude_callchain_user = 1;
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = sampling->register_mask;
	if (sampling->stacks != STACKS_BPF_COPY) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user =
			size && size < LARGEST_KERNEL_COPY ? size : LARGEST_KERNEL_COPY;
	}
}

void sampling_configure(const struct sampling *sampling, struct perf_event_attr *attr)
{
	configure_shared(sampling, attr);
	attr->read_format = PERF_FORMAT_LOST;
	/* With a fixed period, asking for it in each sample makes a software event ignore it. */
	if (sampling->period) {
		attr->sample_period = sampling->period;
	} else {
		attr->freq = 1;
		attr->sample_freq = sampling->frequency;
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	}
	if (sampling->branch_filter)
		configure_branches(sampling->branch_filter, attr);
	if (sampling->stacks != STACKS_NONE)
		configure_stacks(sampling, attr);
}

struct perf_event_attr sampling_tracker(const struct sampling *sampling)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		/* Wake at once, to open a binary while its process is still there. */
		.watermark = 1,
		.wakeup_watermark = 1,
	};

	configure_shared(sampling, &attr);
	return attr;
}
