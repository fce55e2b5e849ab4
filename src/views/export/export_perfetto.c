/* The Trace Event Format, which Perfetto, Chrome and the Firefox Profiler open. */
#include "analysis/profile/frame_names.h"
#include "analysis/timeline/critical_path.h"
#include "views/export/export.h"
#include "views/text/json.h"

#include <inttypes.h>
#include <stdio.h>

/* Above any process's id. */
enum { PATH_PID = 1 << 30 };

struct exporter {
	struct json json;
	const struct timeline *timeline;
	struct frame_refs frames;
	struct buffer text;
	uint64_t wakeups;
};

static void add_microseconds(struct json *json, const char *key, uint64_t ns)
{
	char text[32];

	snprintf(text, sizeof text, "%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
	json_add_literal(json, key, text);
}

static void begin_event(struct json *json, const char *phase, const char *name, int32_t pid,
			int32_t tid)
{
	json_begin_object(json, NULL);
	json_add_text(json, "ph", phase);
	json_add_text(json, "name", name);
	json_add_integer(json, "pid", pid);
	json_add_integer(json, "tid", tid);
}

static void add_name(struct json *json, const char *of, int32_t pid, int32_t tid, const char *name)
{
	begin_event(json, "M", of, pid, tid);
	json_begin_object(json, "args");
	json_add_text(json, "name", name);
	json_end_object(json);
	json_end_object(json);
}

static void add_extent(struct exporter *exporter, const char *category, uint64_t start,
		       uint64_t end)
{
	json_add_text(&exporter->json, "cat", category);
	add_microseconds(&exporter->json, "ts", start - exporter->timeline->start);
	add_microseconds(&exporter->json, "dur", end - start);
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
	begin_event(&exporter->json, phase, "wake-up", thread->pid, thread->tid);
	json_add_text(&exporter->json, "cat", "wake-up");
	json_add_text(&exporter->json, "bp", "e");
	json_add_count(&exporter->json, "id", exporter->wakeups);
	add_microseconds(&exporter->json, "ts", time - exporter->timeline->start);
	json_end_object(&exporter->json);
}

static void add_span(struct exporter *exporter, const struct lane *lane, const struct span *span)
{
	const struct timeline *timeline = exporter->timeline;
	enum wait_cause cause = span->wait.cause;
	uint32_t waker = timeline_lane_at(timeline, span->wait.other_tid, span->end);
	struct arena arena = { 0 };

	begin_event(&exporter->json, "X",
		    timeline_describe(timeline, cause,
				      cause == CAUSE_CPU_QUEUE ? MAP_ABSENT : span->place, &arena),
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

	add_name(&exporter->json, "process_name", PATH_PID, PATH_PID, "Critical path");
	add_name(&exporter->json, "thread_name", PATH_PID, PATH_PID, "Critical path");
	array_for_each (stint, &path.stints) {
		const struct lane *lane = &exporter->timeline->lanes.items[stint->lane];

		exporter->text.count = 0;
		buffer_format(&exporter->text, "%s (%d)",
			      lane->command ? lane->command : lane->thread->comm,
			      lane->thread->tid);
		begin_event(&exporter->json, "X", buffer_text(&exporter->text), PATH_PID, PATH_PID);
		add_extent(exporter, "critical path", stint->start, stint->end);
		json_end_object(&exporter->json);
	}
	array_free(&path.stints);
}

void export_perfetto(struct relay *out, const struct timeline *timeline)
{
	struct exporter exporter = { json_to_relay(out), .timeline = timeline };

	json_begin_object(&exporter.json, NULL);
	json_add_text(&exporter.json, "displayTimeUnit", "ms");
	json_begin_list(&exporter.json, "traceEvents");
	add_path(&exporter);
	array_for_each (lane, &timeline->lanes) {
		const struct thread *thread = lane->thread;

		if (thread->pid == thread->tid)
			add_name(&exporter.json, "process_name", thread->pid, thread->tid,
				 lane->command ? lane->command : thread->comm);
		add_name(&exporter.json, "thread_name", thread->pid, thread->tid, thread->comm);
		for (struct lane_cursor cursor = { 0 }; lane_next_span(lane, &cursor);)
			add_span(&exporter, lane, &cursor.span);
	}
	json_end_list(&exporter.json);
	json_end_object(&exporter.json);
	buffer_add_text(&out->filling, "\n");
	array_free(&exporter.frames);
	array_free(&exporter.text);
}
