#include "capture/sampling/sampling.h"

#include "base/running_kernel.h"
#include "capture/events/event_open.h"
#include "perfdata/sample.h"

#include <inttypes.h>
#include <time.h>

static bool check_frequency(const struct sampling *sampling, uint64_t chosen,
			    const struct notices *notices, struct error *error)
{
	if (chosen <= sampling->highest_frequency || chosen == UINT64_MAX)
		return true;
	error_set(error,
		  "%s at %" PRIu64 " Hz, not %" PRIu64
		  ": that is kernel.perf_event_max_sample_rate\n"
		  "  For more: sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64,
		  sampling->is_strict ? "the kernel samples at most" : "sampling",
		  sampling->highest_frequency, chosen, chosen);
	if (!sampling->is_strict)
		notify(notices, "%s", error->message);
	return !sampling->is_strict;
}

static bool settle_lbr(const struct sampling *sampling, const struct event *event,
		       struct event_stacks *stacks, const struct notices *notices,
		       struct error *error)
{
	if (sampling->branch_filter) {
		notify(notices,
		       "the hardware cannot record both branches and calls, so stacks follow frame pointers");
		stacks->choice.method = STACKS_FRAME_POINTERS;
		return true;
	}
	if (stacks->max_stack)
		return fail(
			error,
			"--max-stack cannot cut LBR call stacks\n  Give it to report or script instead.");
	return !event->attr.exclude_user ||
	       fail(error, "LBR call stacks are of user code, which '%s' leaves out\n  Use -g.",
		    event->name);
}

static bool settle_copy(const struct sampling *sampling, struct event_stacks *stacks,
			const struct notices *notices, struct error *error)
{
	struct stack_choice *choice = &stacks->choice;

	if (sampling->keeps_copies && stacks->max_stack)
		return fail(
			error,
			"--max-stack cannot cut stacks that --no-unwind leaves as they are\n  Give it to report or script instead.");
	if (!sampling->register_mask && choice->method > STACKS_FRAME_POINTERS) {
		notify(notices,
		       "plumb cannot unwind on this architecture, so it follows frame pointers");
		choice->method = STACKS_FRAME_POINTERS;
	}
	if (choice->method == STACKS_FRAME_POINTERS)
		choice->copy_size = sampling->register_mask && !sampling->keeps_copies &&
						    !sampling->only_kernel_frames
					    ? FRAME_POINTER_COPY
					    : 0;
	if (sampling->keeps_copies && choice->copy_size > LARGEST_KERNEL_COPY)
		return fail(error, "--no-unwind can store at most %d bytes of a stack",
			    LARGEST_KERNEL_COPY);
	if (sampling->keeps_copies && choice->method == STACKS_BPF_COPY)
		choice->method = STACKS_KERNEL_COPY;
	return true;
}

static bool tells_decoder_of_switches(const struct sampling *sampling, const struct event *event)
{
	return sampling->trace.event && attr_is_software(&event->attr, PERF_COUNT_SW_DUMMY);
}

static bool takes_samples(const struct sampling *sampling, const struct event *event)
{
	return event != sampling->trace.event && !tells_decoder_of_switches(sampling, event);
}

static bool check_trace(const struct sampling *sampling, enum auxtrace_type type,
			struct error *error)
{
	const struct trace_choice *trace = &sampling->trace;

	if (type == AUXTRACE_INTEL_BTS && !trace->is_per_thread)
		return fail(error,
			    "intel_bts has no times to tell threads apart by\n  Add --per-thread.");
	if (trace->event->group)
		return fail(error, "'%s' cannot be in a group", trace->event->name);
	return sampling->clock == CLOCK_MONOTONIC ||
	       fail(error,
		    "-k cannot go with a hardware trace, whose times fit only the kernel's own clock");
}

bool sampling_add_trace_events(struct sampling *sampling, struct event_list *list,
			       struct error *error)
{
	struct trace_choice *trace = &sampling->trace;

	array_for_each (event, &list->recording->events) {
		if (!list->terms.items[(*event)->index].trace)
			continue;
		if (trace->event)
			return fail(error, "a recording can have only one hardware trace");
		trace->event = *event;
	}
	if (!trace->event)
		return !trace->takes_snapshots ||
		       fail(error,
			    "--snapshot is for a hardware trace\n  Add -e intel_pt//. For samples, use --overwrite.");
	if (!check_trace(sampling, list->terms.items[trace->event->index].trace, error))
		return false;
	sampling->clock = CLOCK_OF_PERF;
	if (trace->is_per_thread)
		return true;
	sampling->with_cpu = sampling->with_switches = true;
	return event_list_add(list, "dummy:u", error);
}

static bool settle_event(struct sampling *sampling, const struct event *event,
			 const struct event_terms *terms, const struct notices *notices,
			 struct error *error)
{
	struct event_stacks stacks = sampling->stacks;

	if (!takes_samples(sampling, event))
		stacks = (struct event_stacks){ 0 };
	if (!check_frequency(sampling, terms->frequency, notices, error))
		return false;
	if (terms->call_graph && !stack_choice_parse(&stacks.choice, terms->call_graph, error))
		return false;
	if (terms->max_stack)
		stacks.max_stack = terms->max_stack;
	/* As in perf, a depth is enough to ask for stacks. */
	if (terms->max_stack && !terms->call_graph && stacks.choice.method == STACKS_NONE)
		stacks.choice.method = STACKS_BPF_COPY;
	if (sampling->only_kernel_frames && stacks.choice.method != STACKS_NONE)
		stacks.choice.method = STACKS_FRAME_POINTERS;
	if (stacks.choice.method == STACKS_LBR &&
	    !settle_lbr(sampling, event, &stacks, notices, error))
		return false;
	if (!settle_copy(sampling, &stacks, notices, error))
		return false;
	sampling->has_chosen_size |= stacks.choice.method > STACKS_FRAME_POINTERS &&
				     stacks.choice.copy_size && !event_is_of_heap(event);
	sampling->with_cpu |= event->attr.type == PERF_TYPE_TRACEPOINT;
	array_push(&sampling->by_event, stacks);
	return true;
}

bool sampling_settle(struct sampling *sampling, const struct event_list *list,
		     const struct notices *notices, struct error *error)
{
	long highest = kernel_setting("perf_event_max_sample_rate", 0);

	if (sampling->period && sampling->frequency)
		return fail(error, "-F and -c both say how often to sample; give only one");
	sampling->highest_frequency = highest > 0 ? (uint64_t)highest : INT32_MAX;
	if (sampling->only_kernel_frames && sampling->only_user_frames)
		return fail(
			error,
			"--kernel-callchains and --user-callchains leave nothing; give only one");
	if (!check_frequency(sampling, sampling->frequency, notices, error))
		return false;
	array_for_each (event, &list->recording->events) {
		if (!settle_event(sampling, *event, &list->terms.items[(*event)->index], notices,
				  error))
			return false;
		sampling->has_probes |= list->terms.items[(*event)->index].kind != EVENT_OTHER;
	}
	if (sampling_best_method(sampling) == STACKS_NONE &&
	    (sampling->stacks.max_stack || sampling->keeps_copies))
		return fail(error, "--%s is about stacks, and none are being recorded\n  Add -g.",
			    sampling->keeps_copies ? "no-unwind" : "max-stack");
	return true;
}

enum stack_method sampling_best_method(const struct sampling *sampling)
{
	enum stack_method best = STACKS_NONE;

	array_for_each (stacks, &sampling->by_event)
		if (stacks->choice.method > best)
			best = stacks->choice.method;
	return best;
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
	attr->inherit = !sampling->no_inherit;
	attr_set_clock(attr, sampling->clock);
}

static void configure_branches(uint64_t filter, struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = filter;
}

static void configure_stacks(const struct sampling *sampling, const struct stack_choice *choice,
			     const struct event_terms *terms, struct perf_event_attr *attr)
{
	uint32_t size = choice->copy_size;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = sampling->only_user_frames;
	attr->exclude_callchain_user = sampling->only_kernel_frames;
	if (choice->method == STACKS_LBR) {
		configure_branches(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_HW_INDEX,
				   attr);
		return;
	}
	if (choice->method == STACKS_FRAME_POINTERS) {
		attr->sample_max_stack = choice->chain_depth;
		if (!size)
			return;
	} else {
		attr->exclude_callchain_user = !choice->adds_chain;
	}
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = sampling->register_mask;
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	    attr->type == PERF_TYPE_RAW || terms->core_kind)
		attr->sample_regs_user |= sampling->extended_register_mask;
	if (choice->method != STACKS_BPF_COPY) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_stack_user =
			size && size < LARGEST_KERNEL_COPY ? size : LARGEST_KERNEL_COPY;
	}
}

static bool samples_every_hit(const struct event_terms *terms, const struct event *event)
{
	return terms->kind != EVENT_OTHER || event->attr.type == PERF_TYPE_BREAKPOINT ||
	       event_is_off_cpu(event) || event_is_of_heap(event);
}

static uint64_t chosen_period(const struct sampling *sampling, const struct event_terms *terms)
{
	return terms->period || terms->frequency ? terms->period : sampling->period;
}

uint64_t sampling_frequency_of(const struct sampling *sampling, const struct event_terms *terms,
			       const struct event *event)
{
	uint64_t frequency = terms->frequency ? terms->frequency : sampling->frequency;

	if (chosen_period(sampling, terms) || (!frequency && samples_every_hit(terms, event)))
		return 0;
	if (!frequency)
		frequency = USUAL_FREQUENCY;
	return frequency < sampling->highest_frequency ? frequency : sampling->highest_frequency;
}

/* With a fixed period, asking for it in each sample makes a software event ignore it. But that is
 * how a tracepoint gives one sample for each hit, with its own weight. */
bool sampling_asks_for_period(const struct sampling *sampling, const struct event_terms *terms,
			      const struct event *event)
{
	uint64_t period = chosen_period(sampling, terms);

	return !period || (period == 1 && samples_every_hit(terms, event));
}

static void configure_rate(const struct sampling *sampling, const struct event_terms *terms,
			   struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	uint64_t frequency = sampling_frequency_of(sampling, terms, event);

	if (!sampling_asks_for_period(sampling, terms, event)) {
		attr->sample_period = chosen_period(sampling, terms);
		return;
	}
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->freq = frequency != 0;
	attr->sample_freq = frequency ? frequency : 1; /* which is the period too */
}

/* Kernels before 6.12 cannot give an inherited event's count with a sample. */
static void configure_group_reading(const struct sampling *sampling, const struct event *event,
				    struct perf_event_attr *attr)
{
	attr->inherit = 0;
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format = PERF_FORMAT_ID | (event->group ? PERF_FORMAT_GROUP : 0);
	if (sampling->with_running_time)
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (event->group && event->group->first != event->index) {
		attr->freq = 0;
		attr->sample_period = 0;
	}
}

static void configure_fields(const struct sampling *sampling, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_type |= sampling->fields;
	attr->sample_regs_intr = sampling->interrupt_registers;
	attr->sample_regs_user |= sampling->user_registers;
	if (sampling->interrupt_registers)
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	if (sampling->user_registers)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
	event->keeps_user_registers = sampling->user_registers;
}

/* One event tells of them, or a switch would have several records. */
static bool tells_of_switches(const struct sampling *sampling, const struct event_list *list,
			      const struct event *event)
{
	const char *whole = list->terms.items[0].split_from;

	if (sampling->trace.event && !sampling->trace.is_per_thread)
		return event == *array_last(&list->recording->events);
	if (event_is_off_cpu(*array_last(&list->recording->events)))
		return event_is_off_cpu(event);
	return sampling->with_switches &&
	       (!event->index || (whole && list->terms.items[event->index].split_from == whole));
}

void sampling_configure(const struct sampling *sampling, const struct event_list *list,
			struct event *event)
{
	const struct event_terms *terms = &list->terms.items[event->index];
	const struct stack_choice *choice = &sampling->by_event.items[event->index].choice;
	struct perf_event_attr *attr = &event->attr;

	configure_shared(sampling, attr);
	attr->read_format = PERF_FORMAT_LOST;
	attr->context_switch = tells_of_switches(sampling, list, event);
	if (!takes_samples(sampling, event)) {
		attr->sample_period = 1;
		return;
	}
	configure_rate(sampling, terms, event);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (sampling->branch_filter)
		configure_branches(sampling->branch_filter, attr);
	if (choice->method != STACKS_NONE)
		configure_stacks(sampling, choice, terms, attr);
	/* The store makes samples of those too, and has none of the other fields to put in them. */
	if (event_is_off_cpu(event))
		attr->sample_type |= PERF_SAMPLE_RAW;
	else if (!event_is_of_heap(event))
		configure_fields(sampling, event);
	/* The kernel's part would only lead to the tracepoint. */
	if (terms->syscall_half && choice->method != STACKS_NONE &&
	    !sampling->keeps_kernel_frames_of_calls)
		attr->exclude_callchain_kernel = 1;
	if (terms->reads_group)
		configure_group_reading(sampling, event, attr);
	/* A group's members count whenever their leader does. */
	if (event->group && event->group->first != event->index)
		attr->disabled = 0;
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
		.mmap_data = sampling->with_data_mappings,
		.namespaces = sampling->with_namespaces,
		.cgroup = (sampling->fields & PERF_SAMPLE_CGROUP) != 0,
	};

	configure_shared(sampling, &attr);
	return attr;
}

void sampling_free(struct sampling *sampling)
{
	array_free(&sampling->by_event);
}
