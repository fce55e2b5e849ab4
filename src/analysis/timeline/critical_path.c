#include "analysis/timeline/critical_path.h"

#include "base/clock.h"
#include "base/sort.h"

/* How long after a child's exit its parent may get a CPU, for that to be taken as the reason. */
#define LONGEST_REACTION (20 * NS_PER_MS)
#define LONGEST_MEETING NS_PER_MS

struct ending {
	uint64_t time, lane;
};

struct search {
	const struct timeline *timeline;
	size_t *waits_left; /* by lane: each wait is passed at most once */
	ARRAY(struct ending) exits; /* in order; only if wakers are not known */
	struct critical_path path;
};

static uint32_t parent_of(const struct timeline *timeline, const struct lane *lane)
{
	uint32_t parent = timeline_lane_at(timeline, lane->thread->parent_tid, lane->start);

	return parent != NO_LANE && timeline->lanes.items[parent].start < lane->start ? parent
										      : NO_LANE;
}

/* The recorded command, if that has ended; else whatever ran last. */
static uint32_t last_lane(const struct timeline *timeline)
{
	const struct lane *command = NULL, *last = timeline->lanes.items;

	array_for_each (lane, &timeline->lanes) {
		if (lane->has_exited && !lane->thread->parent_tid &&
		    (!command || lane->end > command->end))
			command = lane;
		if (lane->last_ran > last->last_ran)
			last = lane;
	}
	if (command && command->end + LONGEST_REACTION >= last->last_ran)
		last = command;
	return (uint32_t)(last - timeline->lanes.items);
}

/* How many of the items, which each start with a time and are in order, are at or before that. */
static size_t count_until(const void *items, size_t count, size_t size, uint64_t time)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) <= time)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#define COUNT_UNTIL(array, time)                                                                   \
	count_until((array)->items, (array)->count, sizeof *(array)->items, (time))

static uint32_t infer_waker(struct search *search, const struct lane *lane, const struct span *wait)
{
	const struct timeline *timeline = search->timeline;

	for (size_t i = COUNT_UNTIL(&search->exits, wait->end); i--;) {
		const struct ending *exit = &search->exits.items[i];
		uint32_t parent = parent_of(timeline, &timeline->lanes.items[exit->lane]);

		if (exit->time < wait->start || exit->time + LONGEST_REACTION < wait->end)
			break;
		if (parent != NO_LANE &&
		    timeline->lanes.items[parent].thread->pid == lane->thread->pid) {
			search->path.has_inferred_wakers = true;
			return (uint32_t)exit->lane;
		}
	}
	return NO_LANE;
}

/* Two threads that only meet, at a page or a lock, do not depend on all that the other has done. */
static bool is_a_dependency(const struct span *wait)
{
	switch (wait->wait.cause) {
	case CAUSE_CPU_QUEUE:
	case CAUSE_SLEEP:
	case CAUSE_DISK:
	case CAUSE_PAGE_FAULT:
		return false;
	case CAUSE_LOCK:
	case CAUSE_OTHER:
		return wait->end - wait->start >= LONGEST_MEETING;
	default:
		return true;
	}
}

static uint32_t waker_of(struct search *search, const struct lane *lane, const struct span *wait)
{
	const struct timeline *timeline = search->timeline;

	if (!is_a_dependency(wait) || wait->wait.is_unfinished)
		return NO_LANE;

	uint32_t waker = timeline->knows_wakers
				 ? timeline_lane_at(timeline, wait->wait.other_tid, wait->end)
				 : infer_waker(search, lane, wait);

	return waker != NO_LANE && timeline->lanes.items[waker].start < wait->end ? waker : NO_LANE;
}

/* Moves the start of the stint back as far as it goes. Returns the lane of the one before. */
static uint32_t extend(struct search *search, struct stint *stint)
{
	const struct lane *lane = &search->timeline->lanes.items[stint->lane];

	for (size_t *left = &search->waits_left[stint->lane]; *left;) {
		const struct span *wait = &lane->waits.items[--*left];
		uint32_t waker = wait->end <= stint->end ? waker_of(search, lane, wait) : NO_LANE;

		if (waker != NO_LANE) {
			stint->start = wait->end;
			return waker;
		}
	}
	stint->start = lane->start;
	return parent_of(search->timeline, lane);
}

static void reverse(struct critical_path *path)
{
	for (size_t i = 0; i < path->stints.count / 2; i++) {
		struct stint first = path->stints.items[i];

		path->stints.items[i] = path->stints.items[path->stints.count - 1 - i];
		path->stints.items[path->stints.count - 1 - i] = first;
	}
}

struct critical_path critical_path_of(const struct timeline *timeline)
{
	struct search search = { timeline,
				 .waits_left = allocate_zeroed(timeline->lanes.count,
							       sizeof *search.waits_left) };

	for (size_t i = 0; i < timeline->lanes.count; i++) {
		search.waits_left[i] = timeline->lanes.items[i].waits.count;
		if (!timeline->knows_wakers && timeline->lanes.items[i].has_exited)
			array_push(&search.exits,
				   (struct ending){ timeline->lanes.items[i].end, i });
	}
	sort_by_leading_u64(search.exits.items, search.exits.count, sizeof *search.exits.items);

	struct stint stint = { .lane = timeline->lanes.count ? last_lane(timeline) : NO_LANE };

	if (stint.lane != NO_LANE)
		stint.end = timeline->lanes.items[stint.lane].last_ran;
	while (stint.lane != NO_LANE) {
		uint32_t before = extend(&search, &stint);

		if (stint.start < stint.end) {
			array_push(&search.path.stints, stint);
			search.path.length += stint.end - stint.start;
			stint.end = stint.start;
		}
		stint.lane = before;
	}
	reverse(&search.path);
	free(search.waits_left);
	array_free(&search.exits);
	return search.path;
}

static void add_activity(struct path_time *time, const struct timeline *timeline,
			 enum wait_cause cause, uint32_t location, uint64_t length)
{
	struct arena arena = { 0 };
	const char *text = timeline_describe(timeline, cause, location, &arena);
	uint32_t index = intern(&time->activities, text, strlen(text));

	array_grow_zeroed(&time->by_activity, index + (size_t)1);
	time->by_activity.items[index] += length;
	arena_free(&arena);
}

void path_time_add(struct path_time *time, const struct timeline *timeline, struct stint stint)
{
	const struct lane *lane = &timeline->lanes.items[stint.lane];
	size_t first_tick = COUNT_UNTIL(&lane->ticks, stint.start);
	size_t ticks = COUNT_UNTIL(&lane->ticks, stint.end) - first_tick;
	uint64_t running = stint.end - stint.start;

	for (size_t i = COUNT_UNTIL(&lane->waits, stint.end);
	     i-- && lane->waits.items[i].end > stint.start;) {
		const struct span *wait = &lane->waits.items[i];
		uint64_t length = (wait->end < stint.end ? wait->end : stint.end) -
				  (wait->start > stint.start ? wait->start : stint.start);
		bool is_queued = wait->wait.cause == CAUSE_CPU_QUEUE;

		*(is_queued ? &time->queued : &time->blocked) += length;
		running -= length;
		add_activity(time, timeline, wait->wait.cause, is_queued ? MAP_ABSENT : wait->place,
			     length);
	}
	time->running += running;
	for (size_t i = 0; i < ticks; i++)
		add_activity(time, timeline, CAUSE_NONE, lane->ticks.items[first_tick + i].location,
			     running / ticks);
}

/* It is of whichever of the three states has the most time. */
const char *path_time_main_activity(const struct path_time *time)
{
	const char *running = wait_cause_name(CAUSE_NONE), *main = "";
	bool mostly_ran = time->running >= time->queued && time->running >= time->blocked;
	uint64_t most = 0;

	for (size_t i = 0; i < time->by_activity.count; i++) {
		const char *text = time->activities.values.items[i].bytes;

		if (text_starts_with(text, running) == mostly_ran &&
		    time->by_activity.items[i] > most) {
			most = time->by_activity.items[i];
			main = text;
		}
	}
	return mostly_ran && !most ? running : main;
}

void path_time_free(struct path_time *time)
{
	interner_free(&time->activities);
	array_free(&time->by_activity);
}
