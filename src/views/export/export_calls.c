/* Each call in a hardware trace, from its start to its end. */
#include "analysis/profile/frame_names.h"
#include "views/export/export.h"
#include "views/export/trace_events.h"

struct track {
	int32_t pid, tid;
	const char *comm;
	uint64_t latest_time;
	ARRAY(uint32_t) depths; /* of its open calls */
};

struct exporter {
	struct json json;
	struct session *session;
	uint64_t start;
	ARRAY(struct track) tracks;
	struct map track_by_tid;
	struct arena arena;
};

static struct track *track_of(struct exporter *exporter, int32_t pid, int32_t tid, uint64_t time)
{
	uint32_t index = map_number(&exporter->track_by_tid, (uint32_t)tid, (uint32_t)pid,
				    exporter->tracks.count);

	if (!exporter->tracks.count)
		exporter->start = time;
	if (index == exporter->tracks.count)
		array_push(&exporter->tracks, (struct track){ pid, .tid = tid });

	struct track *track = &exporter->tracks.items[index];

	track->comm = machine_thread(exporter->session->machine, pid, tid)->comm;
	track->latest_time = time > track->latest_time ? time : track->latest_time;
	return track;
}

static void add_event(struct exporter *exporter, const struct track *track, const char *phase,
		      const char *name)
{
	trace_event_begin(&exporter->json, phase, name, track->pid, track->tid);
	trace_event_add_time(
		&exporter->json, "ts",
		track->latest_time > exporter->start ? track->latest_time - exporter->start : 0);
	json_end_object(&exporter->json);
}

static void end_calls_from(struct exporter *exporter, struct track *track, uint32_t depth)
{
	for (; track->depths.count && *array_last(&track->depths) >= depth; track->depths.count--)
		add_event(exporter, track, "E", "");
}

static bool take_gap(void *context, const struct recording *recording, const struct record *record)
{
	struct exporter *exporter = context;
	struct auxtrace_error gap;

	(void)recording;
	if (record->type != RECORD_AUXTRACE_ERROR || !auxtrace_error_decode(record->body, &gap))
		return true;

	struct track *track = track_of(exporter, gap.pid, gap.tid, gap.time);

	end_calls_from(exporter, track, 0);
	add_event(exporter, track, "i",
		  arena_format(&exporter->arena, "[gap: %s]",
			       text_printable(&exporter->arena, gap.message)));
	return true;
}

static const char *name_callee(struct exporter *exporter, const struct resolved_sample *resolved)
{
	struct locations *locations = exporter->session->locations;

	if (!resolved->sample.address)
		return resolved->sample.traced->flags & IS_ASYNC ? "[interrupted]" : "[not traced]";

	uint32_t id = locations_of_branch(locations, resolved->thread->process,
					  resolved->sample.address, NOT_A_BRANCH);
	uint32_t outermost = (uint32_t)locations_names(locations, id).count - 1;

	return name_frame(locations, (struct frame_ref){ id, outermost }, &exporter->arena)
		.function;
}

static void take_branch(struct exporter *exporter, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	const unsigned flags = sample->traced->flags;
	const uint32_t depth = sample->traced->depth;
	struct track *track = track_of(exporter, sample->pid, sample->tid, sample->time);

	if (flags & (IS_CALL | IS_ASYNC)) {
		const uint32_t own = depth + !(flags & IS_CALL);

		end_calls_from(exporter, track, own);
		array_push(&track->depths, own);
		add_event(exporter, track, "B", name_callee(exporter, resolved));
	} else {
		end_calls_from(exporter, track, depth + !(flags & IS_RETURN));
	}
	arena_free(&exporter->arena);
}

bool export_calls(struct relay *out, struct session *session, struct error *error)
{
	struct exporter exporter = { json_to_relay(out), .session = session };
	struct resolved_sample resolved;
	enum read_result result;

	session_add_stage(session, (struct stage){ &exporter, .take_record = take_gap });
	trace_events_begin(&exporter.json, "ns");
	while ((result = session_next(session, &resolved, error)) == READ_ONE)
		if (resolved.sample.traced && event_is_of_branches(resolved.sample.event))
			take_branch(&exporter, &resolved);
	array_for_each (track, &exporter.tracks) {
		end_calls_from(&exporter, track, 0);
		if (track->pid == track->tid)
			trace_events_add_name(&exporter.json, "process_name", track->pid,
					      track->tid, track->comm);
		trace_events_add_name(&exporter.json, "thread_name", track->pid, track->tid,
				      track->comm);
		array_free(&track->depths);
	}
	trace_events_end(&exporter.json);
	array_free(&exporter.tracks);
	map_free(&exporter.track_by_tid);
	arena_free(&exporter.arena);
	return result == READ_END;
}
