#include "session/switches.h"

static bool find_event(const struct recording *recording, const char *name,
		       const struct event **found, struct error *error)
{
	array_for_each (event, &recording->events)
		if (name && !*found && event_names_agree((*event)->name, name))
			*found = *event;
	return !name || *found ||
	       fail(error,
		    "there is no event '%s' to switch by\n  It must be among those that are recorded.",
		    name);
}

bool event_switches_find(struct event_switches *switches, const struct recording *recording,
			 struct error *error)
{
	switches->is_on = !switches->on;
	return find_event(recording, switches->on, &switches->on_event, error) &&
	       find_event(recording, switches->off, &switches->off_event, error);
}

static bool is_between_switches(void *context, struct sample *sample)
{
	struct event_switches *switches = context;

	if (sample->event != (switches->is_on ? switches->off_event : switches->on_event))
		return switches->is_on;
	switches->is_on = !switches->is_on;
	return switches->are_shown;
}

struct stage event_switches_stage(struct event_switches *switches)
{
	return (struct stage){ switches, .take_sample = is_between_switches };
}

bool recording_has_switches(const struct recording *recording)
{
	/* Those are for the decoder, and may be of other programs. */
	if (recording->auxtrace.type)
		return false;
	array_for_each (event, &recording->events)
		if ((*event)->attr.context_switch)
			return true;
	return false;
}

static void set_running(struct parallelism *parallelism, int32_t tid, bool is_running)
{
	if (tid <= 0)
		return;

	uint32_t *state = map_slot(&parallelism->is_running, (uint32_t)tid, 0);

	parallelism->running += (uint32_t)is_running - (*state == true);
	*state = is_running;
}

/* No switch follows an exit. */
static bool note_switch(void *parallelism, const struct recording *recording,
			const struct record *record)
{
	struct record_origin origin;
	struct task_record task;

	(void)recording;
	if (record->type == PERF_RECORD_EXIT && record_decode_task(record, &task))
		set_running(parallelism, task.tid, false);
	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    record_decode_origin(record, &origin))
		set_running(parallelism, origin.tid, !(record->misc & PERF_RECORD_MISC_SWITCH_OUT));
	return true;
}

/* A thread that was running at the start shows that by its samples. */
static enum verdict note_sample(void *context, struct resolved_sample *resolved,
				struct error *error)
{
	struct parallelism *parallelism = context;
	int32_t tid = resolved->sample.tid;

	(void)error;
	if (map_get(&parallelism->is_running, (uint32_t)tid, 0) == MAP_ABSENT &&
	    !event_is_wait(resolved->sample.event) && !event_is_waker(resolved->sample.event))
		set_running(parallelism, tid, true);
	resolved->parallelism = parallelism->running ? parallelism->running : 1;
	return VERDICT_KEEP;
}

struct stage parallelism_stage(struct parallelism *parallelism)
{
	return (struct stage){ parallelism, note_switch, .take_resolved = note_sample };
}
