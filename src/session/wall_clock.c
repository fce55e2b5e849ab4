#include "session/wall_clock.h"

#include "base/clock.h"

static bool is_cycles_at_a_frequency(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES && attr->freq &&
	       attr->sample_freq;
}

bool wall_clock_choose(struct wall_clock *wall, const struct recording *recording,
		       const struct notices *notices, struct error *error)
{
	const struct event *clock = NULL, *cycles = NULL;

	*wall = (struct wall_clock){ 0 };
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;

		if (event_is_off_cpu(event))
			wall->off_cpu = event;
		else if (event_is_run_queue(event))
			wall->run_queue = event;
		else if (!clock && event_is_clock(event))
			clock = event;
		else if (!cycles && is_cycles_at_a_frequency(&event->attr))
			cycles = event;
	}
	if (!wall->off_cpu)
		return fail(
			error,
			"--wall: the recording has no time off the CPU\n  Record with --off-cpu.");
	if (!clock && !cycles)
		return fail(error,
			    "--wall: none of the recording's events measures time on the CPU\n"
			    "  Record with --off-cpu and -e cpu-clock.");
	if (!wall->run_queue)
		notify(notices, "the recording lacks the time in which threads were preempted\n"
				"  `plumb record --off-cpu` has it.");
	wall->on_cpu = clock ? clock : cycles;
	if (!clock) {
		wall->on_cpu_period = NS_PER_SECOND / cycles->attr.sample_freq;
		notify(notices, "time on the CPU is estimated from how often '%s' was sampled",
		       cycles->name);
	}
	return true;
}

bool wall_clock_would_count(const struct recording *recording, const struct event *event)
{
	struct wall_clock wall;
	struct error ignored;

	return wall_clock_choose(&wall, recording, NULL, &ignored) && !wall.on_cpu_period &&
	       (event == wall.on_cpu || event == wall.off_cpu || event == wall.run_queue);
}

static bool take_sample(void *context, struct sample *sample)
{
	const struct wall_clock *wall = context;
	bool is_on_cpu = sample->event == wall->on_cpu ||
			 event_is_same_on_other_cores(wall->on_cpu, sample->event);

	if (is_on_cpu && wall->on_cpu_period)
		sample->period = wall->on_cpu_period * sample_stride(sample);
	return is_on_cpu || sample->event == wall->off_cpu || sample->event == wall->run_queue;
}

struct stage wall_clock_stage(struct wall_clock *wall)
{
	return (struct stage){ wall, .take_sample = take_sample };
}
