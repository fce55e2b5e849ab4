#include "record/recorder/ptrace_mode.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/events/event_refusal.h"
#include "capture/ptrace/thread_stop.h"

#include <unistd.h>

/* What the flags ask for that it cannot do, or NULL. */
static const char *find_obstacle(const struct recorder *recorder)
{
	const struct record_settings *settings = &recorder->settings;
	const struct sampling *sampling = &settings->sampling;
	const struct target *target = &recorder->target;
	const struct {
		bool is_asked_for;
		const char *flags;
	} needs[] = {
		{ recorder->opened.events.count, "-e" },
		{ target_takes_all_tasks(target, recorder->has_command), "all CPUs" },
		{ target->cpus.count || target->cgroups.count || target->user, "-C, -G or -u" },
		{ settings->any_branch || sampling->branch_filter ||
			  sampling->stacks.choice.method == STACKS_LBR,
		  "branch records" },
		{ sampling->keeps_copies, "--no-unwind" },
		{ sampling->only_kernel_frames || recorder->events.only_kernel,
		  "the kernel's frames" },
		{ sampling->with_wakers, "--wakers" },
		{ settings->trigger_events.count, "--switch-output-event" },
		{ settings->heap.is_on, "--heap" },
		{ settings->counts_threads, "--stat" },
		{ settings->priority, "--realtime" },
		{ settings->shortest_kept_wait, "--off-cpu-thresh" },
		{ settings->for_latency || sampling->with_switches || sampling->with_namespaces,
		  "records of switches or namespaces" },
		{ settings->with_data || sampling->with_data_mappings || sampling->with_cpu ||
			  sampling->interrupt_registers || sampling->user_registers ||
			  (sampling->fields & ~(uint64_t)PERF_SAMPLE_PERIOD),
		  "more fields in samples" },
	};

	for (size_t i = 0; i < COUNT_OF(needs); i++)
		if (needs[i].is_asked_for)
			return needs[i].flags;
	return NULL;
}

static int refusal_of_events(void)
{
	int cause =
		event_refusal_of(event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK), 0, -1);

	return refusal_forbids(cause) || cause == ENOSYS ? cause : 0;
}

bool ptrace_mode_choose(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = &recorder->settings;
	struct sampling *sampling = &settings->sampling;
	const char *obstacle = find_obstacle(recorder);

	if (settings->uses_ptrace && obstacle)
		return fail(error, "--ptrace cannot go with %s", obstacle);
	if (!settings->uses_ptrace &&
	    (obstacle || !(recorder->refusal_of_events = refusal_of_events())))
		return true;
	settings->uses_ptrace = true;
	sampling->stacks.choice = (struct stack_choice){ .method = STACKS_BPF_COPY };
	if (!sampling->frequency && !sampling->period)
		sampling->frequency = PTRACE_FREQUENCY;
	return true;
}

static bool has_run_times(struct error *error)
{
	struct run_times times = { 0 };
	int fd = run_times_open(getpid());

	run_times_read(fd, &times);
	file_close(fd);
	return times.turns ||
	       fail(error, "ptrace needs each thread's times, and /proc/PID/schedstat lacks them\n"
			   "  It takes a kernel with CONFIG_SCHED_INFO.");
}

static bool is_allowed(const struct recorder *recorder, struct error *error)
{
	const struct target *target = &recorder->target;
	bool allowed = has_run_times(error) &&
		       (recorder->settings.sampling.register_mask ||
			fail(error, "ptrace needs an architecture that plumb can unwind")) &&
		       (target->kind != TARGET_COMMAND ||
			thread_stop_is_allowed(recorder->workload.pid, error));

	array_for_each (pid, &target->pids)
		allowed = allowed && thread_stop_is_allowed(*pid, error);
	array_for_each (tid, &target->tids)
		allowed = allowed && thread_stop_is_allowed(*tid, error);
	return allowed;
}

bool ptrace_mode_prepare(struct recorder *recorder, struct error *error)
{
	struct error denial, cause;

	if (recorder->refusal_of_events)
		event_explain_refusal(*recorder->opened.events.items, recorder->refusal_of_events,
				      &denial);
	if (!is_allowed(recorder, &cause))
		return recorder->refusal_of_events
			       ? fail(error, "%.500s\n  Without perf events, %.400s",
				      denial.message, cause.message)
			       : fail(error, "%s", cause.message);
	if (recorder->refusal_of_events)
		notify(recorder->notices,
		       "perf events are denied, so ptrace takes the samples; as root you would get the kernel's frames, other events and a higher rate");
	array_for_each (event, &recorder->opened.events) {
		struct perf_event_attr *attr = &(*event)->attr;

		sampling_configure(&recorder->settings.sampling, &recorder->events, *event);
		attr->sample_type |= PERF_SAMPLE_PERIOD;
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
		recording_add_event_id(&recorder->opened, *event, (*event)->index + UINT64_C(1));
	}
	return true;
}

void ptrace_mode_start(struct recorder *recorder)
{
	const struct event *first = *recorder->opened.events.items;
	const struct sampling *sampling = &recorder->settings.sampling;
	uint64_t interval = first->attr.freq ? NS_PER_SECOND / first->attr.sample_freq
					     : first->attr.sample_period;

	recorder->ptrace = (struct ptrace_sampler){
		first,
		recorder->off_cpu,
		&recorder->output.stored,
		interval,
		&recorder->workload,
		recorder->notices,
		!recorder->target.control.starts_off,
		{ recorder->output.store, first, sampling->clock,
		  .no_inherit = sampling->no_inherit },
		.tick_length = interval,
	};
	task_tree_start(&recorder->ptrace.tree, &recorder->target,
			recorder->target.kind == TARGET_COMMAND ? recorder->workload.pid : 0);
}
