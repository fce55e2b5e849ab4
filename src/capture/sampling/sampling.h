/* How to sample, and the event attributes that ask the kernel for that. */
#pragma once

#include "capture/events/event_list.h"
#include "capture/events/perf_clock.h"
#include "capture/sampling/stack_choice.h"
#include "syscalls/syscall_table.h"

struct event_stacks {
	struct stack_choice choice;
	uint64_t max_stack; /* 0 for no limit */
};

struct trace_choice {
	size_t ring_size; /* 0 to choose one */
	bool is_per_thread; /* and not for each CPU */
	bool takes_snapshots, takes_last_snapshot;
	size_t snapshot_size; /* 0 for a whole ring */

	const struct event *event; /* from sampling_add_trace_events; or NULL */
};

struct sampling {
	/* What the flags say. An event's own terms go before these. */
	uint64_t frequency; /* in Hz; UINT64_MAX for the highest allowed */
	uint64_t period;
	struct event_stacks stacks;
	bool keeps_copies; /* and does not unwind them */
	uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_*; 0 to record no branches */
	uint64_t fields; /* PERF_SAMPLE_*, besides those that are always there */
	uint64_t interrupt_registers, user_registers; /* masks */
	clockid_t clock;
	bool with_cpu;
	bool no_inherit;
	bool is_strict; /* about the frequency */
	bool only_kernel_frames, only_user_frames;
	bool keeps_kernel_frames_of_calls;
	bool with_running_time; /* beside counts */
	bool with_switches, with_namespaces, with_data_mappings;
	size_t ring_size; /* of each CPU's ring of samples; 0 to choose one */
	struct trace_choice trace;
	struct syscall_table *calls; /* those that are traced, or NULL */
	bool augments_args; /* that their arguments point to */
	bool with_wakers; /* the stacks of those who end waits */

	bool events_were_chosen; /* by the user, who is then told of any that is replaced */
	uint64_t register_mask; /* what to record beside a copy; 0 where plumb cannot unwind */
	uint64_t extended_register_mask; /* and also, for the CPU's own events */

	/* From sampling_settle. */
	ARRAY(struct event_stacks) by_event;
	uint64_t highest_frequency;
	bool has_probes, has_chosen_size;
};

/* If one of the events writes a hardware trace, adds what its decoder needs. */
bool sampling_add_trace_events(struct sampling *sampling, struct event_list *list,
			       struct error *error);

/* Works out each event's stacks, and refuses what does not go together. */
bool sampling_settle(struct sampling *sampling, const struct event_list *list,
		     const struct notices *notices, struct error *error);

/* The costliest method that any event uses. */
enum stack_method sampling_best_method(const struct sampling *sampling);

/* How many times a second the event is sampled, or 0 if it has a period. */
uint64_t sampling_frequency_of(const struct sampling *sampling, const struct event_terms *terms,
			       const struct event *event);

/* Whether each of its samples will have a period. */
bool sampling_asks_for_period(const struct sampling *sampling, const struct event_terms *terms,
			      const struct event *event);

/* Completes the attributes of an event, which starts disabled. */
void sampling_configure(const struct sampling *sampling, const struct event_list *list,
			struct event *event);

/* An event that takes no samples, but reports mappings, names, forks and exits. Its records end
 * like those of the events above. */
struct perf_event_attr sampling_tracker(const struct sampling *sampling);

void sampling_free(struct sampling *sampling);
