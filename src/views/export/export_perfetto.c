/* Each thread's states over time. */
#include "analysis/profile/frame_names.h"
#include "analysis/timeline/critical_path.h"
#include "views/export/export.h"
#include "views/export/trace_events.h"

/* Above any process's id. */
enum { PATH_PID = 1 << 30 };

struct exporter {
	struct json json;
	const struct timeline *timeline;
	struct frame_refs frames;
	struct buffer text;
	uint64_t wakeups;
};

static void add_extent(struct exporter *exporter, const char *category, uint64_t start,
		       uint64_t end)
{
	json_add_text(&exporter->json, "cat", category);
	trace_event_add_time(&exporter->json, "ts", start - exporter->timeline->start);
	trace_event_add_time(&exporter->json, "dur", end - start);
}

static void add_stack(struct exporter *exporter, uint32_t id, struct arena *arena)
{
	const struct interned *stored = &exporter->timeline->stacks.values.items[id];
	struct session *session = exporter->timeline->session;

	locations_expand(session->locations,
			 (struct stack){ stored->bytes, stored->size / sizeof(uint32_t) },
			 session->max_stack, &exporter->frames);
	json_begin_object(&exporter->json, "args");
	json_begin_list(&exporter->json, "stack");
	array_for_each (frame, &exporter->frames)
		json_add_text(&exporter->json, NULL,
			      name_frame(session->locations, *frame, arena).function);
	json_end_list(&exporter->json);
	json_end_object(&exporter->json);
}

/* Each end belongs to whatever the thread is doing then. */
static void add_arrow_end(struct exporter *exporter, const char *phase, const struct thread *thread,
			  uint64_t time)
{
	trace_event_begin(&exporter->json, phase, "wake-up", thread->pid, thread->tid);
	json_add_text(&exporter->json, "cat", "wake-up");
	json_add_text(&exporter->json, "bp", "e");
	json_add_count(&exporter->json, "id", exporter->wakeups);
	trace_event_add_time(&exporter->json, "ts", time - exporter->timeline->start);
	json_end_object(&exporter->json);
}

static void add_span(struct exporter *exporter, const struct lane *lane, const struct span *span)
{
	const struct timeline *timeline = exporter->timeline;
	enum wait_cause cause = span->wait.cause;
	uint32_t waker = timeline_lane_at(timeline, span->wait.other_tid, span->end);
	struct arena arena = { 0 };

	trace_event_begin(&exporter->json, "X",
			  timeline_describe(timeline, cause,
					    cause == CAUSE_CPU_QUEUE ? MAP_ABSENT : span->place,
					    &arena),
			  lane->thread->pid, lane->thread->tid);
	add_extent(exporter,
		   cause == CAUSE_NONE	      ? "running"
		   : cause == CAUSE_CPU_QUEUE ? "queued"
					      : "blocked",
		   span->start, span->end);
	if (span->stack != MAP_ABSENT)
		add_stack(exporter, span->stack, &arena);
	json_end_object(&exporter->json);
	if (waker != NO_LANE) {
		exporter->wakeups++;
		add_arrow_end(exporter, "s", timeline->lanes.items[waker].thread, span->end - 1);
		add_arrow_end(exporter, "f", lane->thread, span->end + 1);
	}
	arena_free(&arena);
}

static void add_path(struct exporter *exporter)
{
	struct critical_path path = critical_path_of(exporter->timeline);

	trace_events_add_name(&exporter->json, "process_name", PATH_PID, PATH_PID, "Critical path");
	trace_events_add_name(&exporter->json, "thread_name", PATH_PID, PATH_PID, "Critical path");
	array_for_each (stint, &path.stints) {
		const struct lane *lane = &exporter->timeline->lanes.items[stint->lane];

		exporter->text.count = 0;
		buffer_format(&exporter->text, "%s (%d)",
			      lane->command ? lane->command : lane->thread->comm,
			      lane->thread->tid);
		trace_event_begin(&exporter->json, "X", buffer_text(&exporter->text), PATH_PID,
				  PATH_PID);
		add_extent(exporter, "critical path", stint->start, stint->end);
		json_end_object(&exporter->json);
	}
	array_free(&path.stints);
}

void export_perfetto(struct relay *out, const struct timeline *timeline)
{
	struct exporter exporter = { json_to_relay(out), .timeline = timeline };

	trace_events_begin(&exporter.json, "ms");
	add_path(&exporter);
	array_for_each (lane, &timeline->lanes) {
		const struct thread *thread = lane->thread;

		if (thread->pid == thread->tid)
			trace_events_add_name(&exporter.json, "process_name", thread->pid,
					      thread->tid,
					      lane->command ? lane->command : thread->comm);
		trace_events_add_name(&exporter.json, "thread_name", thread->pid, thread->tid,
				      thread->comm);
		for (struct lane_cursor cursor = { 0 }; lane_next_span(lane, &cursor);)
			add_span(&exporter, lane, &cursor.span);
	}
	trace_events_end(&exporter.json);
	array_free(&exporter.frames);
	array_free(&exporter.text);
}
