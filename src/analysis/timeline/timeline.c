#include "analysis/timeline/timeline.h"

#include "analysis/profile/frame_names.h"
#include "base/clock.h"

#define SHORTEST_WITH_STACK NS_PER_MS

static struct lane *latest_lane(const struct timeline *timeline, int32_t tid)
{
	uint32_t index = map_get(&timeline->latest_by_tid, (uint32_t)tid, 0);

	return index == NO_LANE ? NULL : &timeline->lanes.items[index];
}

static struct lane *lane_of(struct timeline *timeline, const struct thread *thread, uint64_t start)
{
	uint32_t *latest = map_slot(&timeline->latest_by_tid, (uint32_t)thread->tid, 0);

	if (*latest == NO_LANE || timeline->lanes.items[*latest].thread != thread) {
		array_push(&timeline->lanes, (struct lane){ thread, .start = start, .end = start,
							    .earlier = *latest });
		*latest = (uint32_t)timeline->lanes.count - 1;
	}
	return &timeline->lanes.items[*latest];
}

static bool take_record(void *context, const struct recording *recording,
			const struct record *record)
{
	struct timeline *timeline = context;
	struct task_record task;

	(void)recording;
	if (record->type != PERF_RECORD_EXIT || !record_decode_task(record, &task) ||
	    !number_set_takes(&timeline->session->filter.times, record->time))
		return true;

	struct lane *lane = latest_lane(timeline, task.tid);

	if (lane && record->time >= lane->end) {
		lane->end = lane->last_ran = record->time;
		lane->has_exited = true;
	}
	return true;
}

static void add_wait(struct timeline *timeline, struct lane *lane,
		     const struct resolved_sample *resolved, uint64_t start)
{
	uint64_t earliest = lane->waits.count ? array_last(&lane->waits)->end : lane->start;
	struct span span = { start > earliest ? start : earliest, resolved->sample.time,
			     resolved->wait, resolved->location, MAP_ABSENT };

	if (span.start >= span.end)
		return;
	if (span.end - span.start >= SHORTEST_WITH_STACK) {
		struct stack stack = session_stack(timeline->session, resolved);

		span.stack = intern(&timeline->stacks, stack.locations,
				    stack.count * sizeof *stack.locations);
	}
	array_push(&lane->waits, span);
	timeline->knows_wakers |= span.wait.other_tid || span.wait.was_ended_by_interrupt;
}

static enum verdict take_resolved(void *context, struct resolved_sample *resolved,
				  struct error *error)
{
	struct timeline *timeline = context;
	const struct sample *sample = &resolved->sample;
	bool is_wait = resolved->wait.cause != CAUSE_NONE;
	uint64_t start =
		sample->time - (is_wait && sample->period < sample->time ? sample->period : 0);

	(void)error;
	if (sample->tid <= 0 || (!is_wait && event_has_places(sample->event)) ||
	    !filter_takes_thread(&timeline->session->filter, resolved->thread))
		return VERDICT_KEEP;
	if (resolved->wait.is_sum) {
		timeline->summed += sample->period;
		return VERDICT_KEEP;
	}

	struct lane *lane = lane_of(timeline, resolved->thread, start);

	if (is_wait)
		add_wait(timeline, lane, resolved, start);
	else if (sample->time >= lane->end)
		array_push(&lane->ticks, (struct tick){ sample->time, resolved->location });
	if (sample->time >= lane->end) {
		lane->end = sample->time;
		lane->last_ran = resolved->wait.is_unfinished ? start : sample->time;
	}
	return VERDICT_KEEP;
}

bool timeline_attach(struct timeline *timeline, struct session *session, struct error *error)
{
	if (!recording_event_named(session->recording, RUN_QUEUE_EVENT))
		return fail(error, "the recording has no timeline, as it does not have each wait\n"
				   "  Record with `plumb record --off-cpu`.");
	timeline->session = session;
	session_add_stage(session,
			  (struct stage){ timeline, take_record, .take_resolved = take_resolved });
	return true;
}

uint32_t timeline_lane_at(const struct timeline *timeline, int32_t tid, uint64_t time)
{
	uint32_t index = map_get(&timeline->latest_by_tid, (uint32_t)tid, 0);

	while (index != NO_LANE && timeline->lanes.items[index].start > time &&
	       timeline->lanes.items[index].earlier != NO_LANE)
		index = timeline->lanes.items[index].earlier;
	return index;
}

/* A thread goes on for a moment after the record of its exit, and only then wakes its parent. */
static void extend_wakers(struct timeline *timeline, const struct lane *woken)
{
	array_for_each (wait, &woken->waits) {
		uint32_t index = timeline_lane_at(timeline, wait->wait.other_tid, wait->end);
		struct lane *waker = index == NO_LANE ? NULL : &timeline->lanes.items[index];

		if (waker && waker->end < wait->end)
			waker->end = wait->end;
	}
}

void timeline_finish(struct timeline *timeline)
{
	array_for_each (command, &timeline->session->recording->commands) {
		uint32_t index = timeline_lane_at(timeline, command->pid, command->time);

		if (index != NO_LANE)
			timeline->lanes.items[index].command = command->text;
	}
	array_for_each (lane, &timeline->lanes)
		extend_wakers(timeline, lane);
	array_for_each (lane, &timeline->lanes) {
		if (lane == timeline->lanes.items || lane->start < timeline->start)
			timeline->start = lane->start;
		if (lane->end > timeline->end)
			timeline->end = lane->end;
	}
}

bool lane_next_span(const struct lane *lane, struct lane_cursor *cursor)
{
	uint64_t start = cursor->span.end ? cursor->span.end : lane->start;
	const struct span *wait = cursor->next_wait < lane->waits.count
					  ? &lane->waits.items[cursor->next_wait]
					  : NULL;

	if (wait && wait->start <= start) {
		cursor->span = *wait;
		cursor->next_wait++;
	} else {
		cursor->span = (struct span){ start,
					      wait ? wait->start : lane->end,
					      { .cause = CAUSE_NONE },
					      MAP_ABSENT,
					      MAP_ABSENT };
	}
	return cursor->span.start < cursor->span.end;
}

const char *timeline_describe(const struct timeline *timeline, enum wait_cause cause,
			      uint32_t location, struct arena *arena)
{
	const struct locations *locations = timeline->session->locations;

	if (location == MAP_ABSENT || locations->all.items[location].kind >= FRAME_WAIT)
		return cause > CAUSE_OTHER ? wait_cause_name(cause) : "blocked";
	return arena_format(
		arena, "%s in %s", cause > CAUSE_OTHER ? wait_cause_name(cause) : "blocked",
		name_frame(locations, (struct frame_ref){ location, 0 }, arena).function_or_binary);
}

void timeline_free(struct timeline *timeline)
{
	array_for_each (lane, &timeline->lanes) {
		array_free(&lane->waits);
		array_free(&lane->ticks);
	}
	array_free(&timeline->lanes);
	interner_free(&timeline->stacks);
	map_free(&timeline->latest_by_tid);
}
