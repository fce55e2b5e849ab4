#include "record/recorder/tracing.h"

bool tracing_settle(struct recorder *recorder, struct error *error)
{
	struct record_settings *settings = &recorder->settings;
	struct trace_choice *trace = &settings->sampling.trace;

	settings->sampling.no_inherit |= trace->is_per_thread;
	if (!sampling_add_trace_events(&settings->sampling, &recorder->events, error))
		return false;
	if (!trace->event)
		return true;
	if (!recorder->sink.takes_traces)
		return fail(
			error,
			"'%s' writes a hardware trace, which only `plumb record` takes, and not with --overwrite\n  --snapshot keeps the recent past of a trace.",
			trace->event->name);
	if (settings->off_cpu || settings->heap.is_on || settings->counts_threads)
		return fail(error, "--off-cpu, --heap and --stat cannot go with a hardware trace");
	if (trace->is_per_thread &&
	    (target_takes_all_tasks(&recorder->target, recorder->has_command) ||
	     recorder->target.cpus.count))
		return fail(error, "--per-thread cannot go with -a or -C");
	if (trace->ring_size && trace->snapshot_size > trace->ring_size)
		return fail(error, "a snapshot cannot be larger than its ring, which is %zu KiB",
			    trace->ring_size >> 10);
	/* Only decoding shows which binaries have run. */
	settings->all_buildids = true;
	return true;
}

void tracing_describe(struct recorder *recorder)
{
	const struct trace_rings *rings = &recorder->samplers.traces;
	struct record_output *output = &recorder->output;

	if (!rings->all.count)
		return;
	output->stored.auxtrace = trace_rings_describe(rings, recorder->target.kind == TARGET_CPUS);
	auxtrace_info_encode(&output->records, &output->stored.auxtrace);
}

void tracing_start(struct recorder *recorder)
{
	const struct auxtrace_info *info = &recorder->output.stored.auxtrace;

	tracing_describe(recorder);
	recorder->samplers.traces.is_on = !recorder->target.control.starts_off;
	if (info->is_per_cpu && !info->tsc.is_known)
		notify(recorder->notices,
		       "the kernel cannot tie this CPU's time stamps to its clock, so the trace cannot tell threads apart\n  Record with --per-thread.");
}

void tracing_note_switch(struct recorder *recorder, const char *name, bool on)
{
	const struct event *event = recorder->settings.sampling.trace.event;

	if (event && event_list_names(&recorder->events, event, name))
		recorder->samplers.traces.is_on = on;
}

void tracing_take_snapshot(struct recorder *recorder)
{
	if (recorder->settings.sampling.trace.takes_snapshots)
		trace_rings_read(&recorder->samplers.traces, &recorder->output.traces);
}

void tracing_read(struct recorder *recorder)
{
	if (!recorder->settings.sampling.trace.takes_snapshots || recorder->was_asked_to_switch)
		trace_rings_read(&recorder->samplers.traces, &recorder->output.traces);
}

void tracing_read_last(struct recorder *recorder)
{
	const struct trace_choice *trace = &recorder->settings.sampling.trace;

	recorder->samplers.traces.is_on = false;
	if (!trace->takes_snapshots || trace->takes_last_snapshot || recorder->was_asked_to_switch)
		trace_rings_read(&recorder->samplers.traces, &recorder->output.traces);
}
