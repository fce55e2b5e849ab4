#include "record/recorder/settle.h"

#include "capture/events/event_open.h"
#include "capture/events/event_refusal.h"
#include "probe/probe_events.h"
#include "record/recorder/ptrace_mode.h"
#include "record/recorder/tracing.h"
#include "unwind/arch/arch.h"

#include <sys/utsname.h>

static bool choose_branches(struct record_settings *settings, struct error *error)
{
	uint64_t *filter = &settings->sampling.branch_filter;
	bool has_only_levels = *filter && !(*filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL);

	if (settings->any_branch && *filter)
		return fail(error, "-b and -j both say which branches to record; give only one");
	if (settings->any_branch || has_only_levels)
		*filter |= PERF_SAMPLE_BRANCH_ANY;
	return true;
}

static void choose_registers(struct sampling *sampling)
{
	struct utsname host;

	uname(&host);

	const struct arch *arch = arch_of_machine(host.machine, PERF_SAMPLE_REGS_ABI_64);
	struct perf_event_attr attr = event_modest(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	if (!arch)
		return;
	sampling->register_mask = arch->perf_mask;
	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = arch->perf_mask | arch->extended_perf_mask;
	if (arch->extended_perf_mask && !event_refusal_of(attr, 0, -1))
		sampling->extended_register_mask = arch->extended_perf_mask;
}

/* It samples each time that a thread gives up its CPU, and the store makes waits of those. */
static bool add_off_cpu_event(struct recorder *recorder, struct error *error)
{
	const struct sampling *sampling = &recorder->settings.sampling;
	struct stack_choice *stacks = &recorder->settings.sampling.stacks.choice;
	struct perf_event_attr trial =
		event_modest(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);

	trial.exclude_kernel = 0;

	bool sees_switches =
		!recorder->settings.uses_ptrace && !refusal_forbids(event_refusal_of(trial, 0, -1));

	if (recorder->target.cpus.count)
		return fail(error, "--off-cpu cannot go with -C: a thread may wake on any CPU");
	if (sampling->clock != CLOCK_MONOTONIC)
		return fail(error,
			    "--off-cpu needs the monotonic clock, by which BPF tells of wake-ups");
	if (stacks->method == STACKS_NONE)
		stacks->method = STACKS_BPF_COPY;
	if (sampling->with_wakers && !sees_switches)
		return fail(error,
			    "--wakers needs BPF, but it needs root, or CAP_BPF and CAP_PERFMON");
	if ((sampling->with_wakers || !sees_switches) &&
	    (stacks->method != STACKS_BPF_COPY || sampling->keeps_copies ||
	     sampling->only_kernel_frames))
		return fail(error, "%s takes the stacks of -g, and cannot go with other kinds",
			    sees_switches ? "--wakers" : "without privilege, --off-cpu");
	if (!event_list_add(&recorder->events,
			    sees_switches ? "context-switches/period=1,name=" OFF_CPU_EVENT "/uk"
					  : "context-switches/period=1,name=" OFF_CPU_EVENT "/u",
			    error))
		return false;
	recorder->off_cpu = *array_last(&recorder->opened.events);
	return true;
}

/* It never fires. The store makes its samples of the hooks' requests. */
static bool add_heap_event(struct recorder *recorder, struct error *error)
{
	const struct sampling *sampling = &recorder->settings.sampling;

	if (target_names_tasks(&recorder->target) ||
	    target_takes_all_tasks(&recorder->target, recorder->has_command))
		return fail(
			error,
			"--heap loads a library into a command as it starts, so it cannot go with running tasks\n"
			"  For those: plumb record -g -e uprobe:libc:malloc --args size=\\$arg1");
	if (sampling->keeps_copies || sampling->only_kernel_frames || sampling->no_inherit ||
	    recorder->target.control.starts_off || control_may_turn_off(&recorder->target.control))
		return fail(
			error,
			"--heap follows all of a command with whole stacks, so it cannot go with\n"
			"  --no-unwind, --kernel-callchains, --no-inherit, -D or --control.");
	return event_list_add(
		&recorder->events,
		"dummy/period=1,call-graph=dwarf,stack-size=2048,name=" HEAP_ALLOCATED_EVENT "/u",
		error);
}

static bool add_trigger_events(struct recorder *recorder, struct error *error)
{
	recorder->output.first_trigger = recorder->opened.events.count;
	array_for_each (names, &recorder->settings.trigger_events)
		if (!event_list_add(&recorder->events, *names, error))
			return false;
	recorder->output.trigger_end = recorder->opened.events.count;
	return true;
}

static bool choose_records(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = &recorder->settings;
	struct sampling *sampling = &settings->sampling;

	if (settings->for_latency && recorder->target.kind == TARGET_CPUS)
		return fail(
			error,
			"--latency is about one workload's threads, and cannot go with all tasks\n  Give a command or -p.");
	if (settings->no_samples)
		control_parse_delay(&recorder->target.control, "-1", error);
	if (settings->with_data)
		sampling->fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	sampling->with_data_mappings |= settings->with_data && !settings->no_data_mappings;
	sampling->with_switches |= settings->for_latency;
	sampling->with_cpu |= (sampling->fields & PERF_SAMPLE_RAW) != 0;
	return true;
}

bool recorder_settle(struct recorder *recorder, char **command, struct error *error)
{
	struct sampling *sampling = &recorder->settings.sampling;
	struct target *target = &recorder->target;
	bool off_cpu = recorder->settings.off_cpu |= sampling->with_wakers;

	if (recorder->settings.shortest_kept_wait && !off_cpu)
		return fail(
			error,
			"--off-cpu-thresh is about waits, and none are being recorded\n  Add --off-cpu.");
	if (!ptrace_mode_choose(recorder, error))
		return false;
	sampling->events_were_chosen = recorder->opened.events.count;
	if (!sampling->events_were_chosen && (off_cpu || !recorder->settings.heap.is_on) &&
	    !event_list_add(&recorder->events,
			    off_cpu || recorder->settings.uses_ptrace ? "cpu-clock" : "cycles",
			    error))
		return false;
	if (!add_trigger_events(recorder, error) || !tracing_settle(recorder, error) ||
	    !probe_events_define(&recorder->events, target, command, recorder->notices, error))
		return false;
	if (recorder->settings.heap.is_on && !add_heap_event(recorder, error))
		return false;
	if (off_cpu && !add_off_cpu_event(recorder, error))
		return false;
	if (!target_settle(target, recorder->has_command, recorder->opened.events.count, error))
		return false;
	sampling->with_cpu |= target->kind == TARGET_CPUS || target->cpus_were_chosen;
	choose_registers(sampling);
	return choose_records(recorder, error) && choose_branches(&recorder->settings, error) &&
	       event_list_limit_privilege(&recorder->events, error) &&
	       control_open(&target->control, error) &&
	       sampling_settle(sampling, &recorder->events, recorder->notices, error);
}
