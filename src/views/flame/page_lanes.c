#include "views/flame/page_lanes.h"

#include "analysis/timeline/critical_path.h"

/* More would make the page slow to open, so neighbours that are too short are merged. */
enum { MOST_PIECES = 200 * 1000 };

enum { MERGED = 0 }; /* the number of that label */

struct piece {
	uint64_t length, queued, blocked;
	struct span only; /* unless it has several */
	size_t spans;
};

/* Takes one span that is as long as `grain`, or shorter ones until they are together. */
static bool next_piece(const struct lane *lane, struct lane_cursor *cursor, uint64_t grain,
		       struct piece *piece)
{
	*piece = (struct piece){ 0 };
	for (struct lane_cursor next = *cursor;
	     (!piece->spans || piece->length < grain) && lane_next_span(lane, &next);
	     *cursor = next) {
		uint64_t length = next.span.end - next.span.start;

		if (piece->spans && length >= grain)
			break;
		piece->length += length;
		piece->queued += next.span.wait.cause == CAUSE_CPU_QUEUE ? length : 0;
		piece->blocked += next.span.wait.cause < CAUSE_CPU_QUEUE ? length : 0;
		piece->only = next.span;
		piece->spans++;
	}
	return piece->spans;
}

static uint64_t choose_grain(const struct timeline *timeline)
{
	uint64_t grain = 1;
	struct piece piece;

	for (; grain < (timeline->end - timeline->start) / 4; grain *= 4) {
		size_t count = 0;

		array_for_each (lane, &timeline->lanes)
			for (struct lane_cursor cursor = { 0 };
			     count <= MOST_PIECES && next_piece(lane, &cursor, grain, &piece);)
				count++;
		if (count <= MOST_PIECES)
			break;
	}
	return grain;
}

static uint32_t label_of(const struct timeline *timeline, const struct span *span,
			 struct interner *labels)
{
	struct arena arena = { 0 };
	uint32_t waker = timeline_lane_at(timeline, span->wait.other_tid, span->end);
	const char *label = timeline_describe(timeline, span->wait.cause, span->place, &arena);

	if (waker != NO_LANE)
		label = arena_format(&arena, "%s, woken by %s (%d)", label,
				     timeline->lanes.items[waker].thread->comm,
				     span->wait.other_tid);

	uint32_t number = intern(labels, label, strlen(label));

	arena_free(&arena);
	return number;
}

static void add_lane(struct json *json, const struct timeline *timeline, const struct lane *lane,
		     uint64_t grain, struct interner *labels)
{
	struct piece piece;

	json_begin_object(json, NULL);
	json_add_text(json, "comm", lane->thread->comm);
	json_add_text(json, "command", lane->command ? lane->command : "");
	json_add_integer(json, "pid", lane->thread->pid);
	json_add_integer(json, "tid", lane->thread->tid);
	json_add_count(json, "start", lane->start - timeline->start);
	json_begin_list(json, "pieces");
	for (struct lane_cursor cursor = { 0 }; next_piece(lane, &cursor, grain, &piece);) {
		json_add_count(json, NULL, piece.length);
		json_add_count(json, NULL, piece.queued);
		json_add_count(json, NULL, piece.blocked);
		json_add_count(json, NULL,
			       piece.spans > 1 ? MERGED : label_of(timeline, &piece.only, labels));
	}
	json_end_list(json);
	json_end_object(json);
}

/* Of stints that are shorter than the grain, about one for each grain is kept. */
static void add_path(struct json *json, const struct timeline *timeline, uint64_t grain)
{
	struct critical_path path = critical_path_of(timeline);
	uint64_t kept_until = 0;

	json_begin_list(json, "path");
	array_for_each (stint, &path.stints) {
		if (stint->end < kept_until + grain)
			continue;
		kept_until = stint->end;
		json_add_count(json, NULL, stint->lane);
		json_add_count(json, NULL, stint->start - timeline->start);
		json_add_count(json, NULL, stint->end - timeline->start);
	}
	json_end_list(json);
	json_add_count(json, "isInferred", path.has_inferred_wakers);
	array_free(&path.stints);
}

void page_lanes_add(struct json *json, const struct timeline *timeline)
{
	static const char merged[] = "several short turns and waits";
	uint64_t grain = choose_grain(timeline);
	struct interner labels = { 0 };

	intern(&labels, merged, strlen(merged));
	json_begin_object(json, "timeline");
	json_add_count(json, "duration", timeline->end - timeline->start);
	json_add_count(json, "summed", timeline->summed);
	json_begin_list(json, "lanes");
	array_for_each (lane, &timeline->lanes)
		add_lane(json, timeline, lane, grain, &labels);
	json_end_list(json);
	add_path(json, timeline, grain);
	json_begin_list(json, "labels");
	array_for_each (label, &labels.values)
		json_add_text(json, NULL, label->bytes);
	json_end_list(json);
	json_end_object(json);
	interner_free(&labels);
}
