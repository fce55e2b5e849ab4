#include "inject/sleep_times.h"

#include "base/text.h"
#include "perfdata/tracing_data.h"

static struct buffer *switch_of(struct sleep_times *times, int64_t tid)
{
	uint32_t index = map_number(&times->by_tid, (uint64_t)tid, 0, times->switches.count);

	array_grow_zeroed(&times->switches, index + (size_t)1);
	return &times->switches.items[index];
}

static bool store_sleep(struct sleep_times *times, const struct tracepoint *format,
			const struct sample *sample, struct buffer *out)
{
	size_t start = out->count;
	uint64_t length;
	int64_t tid;

	if (!tracepoint_field_signed(tracepoint_find_field(format, "pid"), sample->raw, 0, &tid))
		return true;

	const struct buffer *held = switch_of(times, tid);

	if (!held->count)
		return true;
	if (!tracepoint_field_unsigned(tracepoint_find_field(format, "delay"), sample->raw, 0,
				       &length))
		length = sample->period;
	buffer_add(out, held->items, held->count);
	sample_set_time(out, start, &times->switch_event->attr, sample->time);
	return sample_set_period(out, start, &times->switch_event->attr, length);
}

bool sleep_times_merge(struct sleep_times *times, const struct recording *recording,
		       const struct sample *sample, struct buffer *out, size_t start)
{
	const char *name = sample->event->name;
	bool is_switch = text_equals(name, "sched:sched_switch");

	if (text_starts_with(name, "sched:sched_stat_")) {
		out->count = start;
		return store_sleep(times, tracing_data_format_of(recording, sample->event), sample,
				   out);
	}
	if (!is_switch && !text_equals(name, "sched:sched_process_exit"))
		return true;

	struct buffer *held = switch_of(times, sample->tid);

	held->count = 0;
	if (is_switch) {
		times->switch_event = sample->event;
		buffer_add(held, out->items + start, out->count - start);
	}
	out->count = start;
	return true;
}

void sleep_times_free(struct sleep_times *times)
{
	array_for_each (held, &times->switches)
		array_free(held);
	array_free(&times->switches);
	map_free(&times->by_tid);
}
