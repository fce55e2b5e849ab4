#include "capture/counting/counting.h"

#include "base/clock.h"
#include "capture/counting/counter_set.h"

#include <errno.h>

enum { ATTACH_PATIENCE_MS = 300, LEAST_ATTACH_ATTEMPTS = 3 };

struct counting {
	struct thread_counts_settings settings;
	struct thread_counts *threads;
	ARRAY(struct counter_set) sets; /* without `threads`: numbered like the rows */
	struct count_table latest, earlier, taken;
};

static bool add_set(struct counting *counting, struct counter_place place, struct error *error)
{
	const struct thread_counts_settings *settings = &counting->settings;
	struct counter_set set = { 0 };

	place.inherits = place.tid >= 0 && !settings->no_inherit;
	if (!counter_set_open(&set, settings->events, settings->target, place, error))
		return false;
	array_push(&counting->sets, set);
	count_table_add_row(&counting->latest,
			    &(struct count_owner){ .pid = -1, .tid = place.tid, .cpu = place.cpu });
	return true;
}

static void close_sets(struct counting *counting)
{
	array_for_each (set, &counting->sets)
		counter_set_close(set);
	counting->sets.count = 0;
	count_table_free(&counting->latest);
}

/* Some of a user's processes, such as those that hold keys, let nobody but root count them. */
static bool open_on_threads(struct counting *counting, const struct thread_list *threads,
			    struct error *error)
{
	bool was_forbidden = false;

	array_for_each (thread, threads) {
		if (add_set(counting, (struct counter_place){ .tid = thread->tid, .cpu = -1 },
			    error) ||
		    errno == ESRCH)
			continue;
		if (errno != EACCES || !counting->settings.target->user)
			return false;
		was_forbidden = true;
	}
	return counting->sets.count || !was_forbidden;
}

static size_t count_newcomers(const struct target *target, const struct thread_list *before)
{
	struct thread_list now = { 0 };
	struct map known = { 0 };
	size_t newcomers = 0;

	target_list_threads(target, &now);
	array_for_each (thread, before)
		*map_slot(&known, (uint64_t)thread->tid, 0) = 0;
	array_for_each (thread, &now)
		newcomers += map_get(&known, (uint64_t)thread->tid, 0) == MAP_ABSENT;
	map_free(&known);
	array_free(&now);
	return newcomers;
}

/* A thread that starts meanwhile may or may not have inherited counters, and nothing tells which.
 * Closing them takes the inherited ones away too, so this starts again until there is no such
 * thread. If that never happens they get none of their own, so that none is counted twice. */
static bool attach(struct counting *counting, const struct notices *notices, struct error *error)
{
	const struct target *target = counting->settings.target;
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + ATTACH_PATIENCE_MS * NS_PER_MS;
	struct thread_list threads = { 0 };
	size_t newcomers = 0;
	bool opened;

	for (int attempt = 1;; attempt++) {
		target_list_threads(target, &threads);
		opened = open_on_threads(counting, &threads, error);
		newcomers = opened && !counting->settings.no_inherit
				    ? count_newcomers(target, &threads)
				    : 0;
		if (!newcomers ||
		    (attempt >= LEAST_ATTACH_ATTEMPTS && clock_ns(CLOCK_MONOTONIC) > deadline))
			break;
		close_sets(counting);
	}
	if (newcomers)
		notify(notices,
		       "%zu threads started while plumb was attaching, and some may not be counted\n"
		       "  --per-thread misses none.",
		       newcomers);
	array_free(&threads);
	return opened;
}

static bool open_sets(struct counting *counting, const struct notices *notices, struct error *error)
{
	const struct target *target = counting->settings.target;

	if (target->kind == TARGET_TASKS)
		return attach(counting, notices, error);
	if (target->kind == TARGET_COMMAND)
		return add_set(counting,
			       (struct counter_place){ counting->settings.command, -1,
						       .waits_for_exec = true },
			       error);
	array_for_each (cpu, &target->cpus)
		if (!add_set(counting, (struct counter_place){ .tid = -1, .cpu = *cpu }, error))
			return false;
	return true;
}

struct counting *counting_start(const struct thread_counts_settings *settings, bool per_thread,
				const struct notices *notices, struct error *error)
{
	struct counting *counting = allocate_zeroed(1, sizeof *counting);

	counting->settings = *settings;
	counting->latest.event_count = settings->events->recording->events.count;
	if (per_thread)
		counting->threads = thread_counts_start(settings, error);
	if (per_thread ? counting->threads != NULL : open_sets(counting, notices, error))
		return counting;
	counting_end(counting);
	return NULL;
}

struct count_table *counting_take(struct counting *counting, struct error *error)
{
	if (counting->threads && !thread_counts_read(counting->threads, &counting->latest, error))
		return NULL;
	for (size_t row = 0; row < counting->sets.count; row++)
		counter_set_read(&counting->sets.items[row],
				 count_table_row(&counting->latest, row));
	count_table_advance(&counting->taken, &counting->earlier, &counting->latest);
	return &counting->taken;
}

const char *counting_why_estimated(const struct counting *counting)
{
	return counting->threads ? thread_counts_why_estimated(counting->threads) : NULL;
}

void counting_end(struct counting *counting)
{
	if (!counting)
		return;
	thread_counts_end(counting->threads);
	close_sets(counting);
	array_free(&counting->sets);
	count_table_free(&counting->earlier);
	count_table_free(&counting->taken);
	free(counting);
}
