#include "itrace/synth_events.h"

/* Bits of intel_pt's config, for packets that are off by default. */
enum { HAS_POWER_EVENTS = 1 << 4, HAS_PTWRITES = 1 << 12 };

/* Without a name, it gets the one that its attributes give. */
static struct event *add(struct recording *recording, struct perf_event_attr attr, uint64_t config,
			 const char *name)
{
	attr.config = config;

	struct event *event = recording_add_event(recording, &attr);

	if (name)
		recording_name_event(event, name);
	event->has_stop_reasons = attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	for (uint64_t id = 1000000000; !event->ids.count; id++)
		recording_add_event_id(recording, event, id);
	return event;
}

static void add_others(struct synth_events *events, struct recording *recording,
		       const struct itrace_options *options, struct perf_event_attr attr,
		       uint64_t config)
{
	static const char *const names[SYNTH_COUNT] = { "ptwrite", "mwait", "pwre", "exstop",
							"pwrx",	   "cbr",   "psb" };

	attr.type = TYPE_SYNTHESIZED;
	attr.sample_type |= PERF_SAMPLE_RAW;
	for (enum synthesized_event kind = 0; kind < SYNTH_COUNT; kind++)
		if (kind == SYNTH_PTWRITE
			    ? options->ptwrites && (config & HAS_PTWRITES)
			    : options->power && (kind >= SYNTH_CBR || (config & HAS_POWER_EVENTS)))
			events->others[kind] = add(recording, attr, kind, names[kind]);
}

struct synth_events synth_events_add(struct recording *recording,
				     const struct itrace_options *options,
				     struct synth_source source)
{
	const struct perf_event_attr *traced = &source.event->attr;
	const bool is_pt = recording->auxtrace.type == AUXTRACE_INTEL_PT;
	const struct perf_event_attr plain = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof plain,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_PERIOD | (source.has_times ? PERF_SAMPLE_TIME : 0) |
			       (source.has_cpus ? PERF_SAMPLE_CPU : 0),
		.read_format = traced->read_format,
		.exclude_user = traced->exclude_user,
		.exclude_kernel = traced->exclude_kernel,
		.exclude_hv = traced->exclude_hv,
		.exclude_host = traced->exclude_host,
		.exclude_guest = traced->exclude_guest,
		.sample_id_all = traced->sample_id_all,
	};
	struct perf_event_attr of_branches = plain, with_stacks = plain;
	struct synth_events events = { 0 };

	of_branches.sample_type |= PERF_SAMPLE_ADDR;
	if (options->stack_depth)
		with_stacks.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (options->last_branches) {
		with_stacks.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		with_stacks.branch_sample_type =
			PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX;
	}
	if (options->instructions)
		events.instructions = add(recording, with_stacks, PERF_COUNT_HW_INSTRUCTIONS, NULL);
	if (options->cycles && source.has_cycles)
		events.cycles = add(recording, with_stacks, PERF_COUNT_HW_CPU_CYCLES, NULL);
	if (options->branches || options->calls || options->returns)
		events.branches =
			add(recording, of_branches, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, NULL);
	if (options->transactions && is_pt)
		events.transactions =
			add(recording, with_stacks, PERF_COUNT_HW_INSTRUCTIONS, "transactions");
	if (is_pt)
		add_others(&events, recording, options, plain, traced->config);
	return events;
}
