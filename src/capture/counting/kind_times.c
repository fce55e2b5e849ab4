#include "capture/counting/kind_times.h"

#include "base/file.h"
#include "capture/events/core_kinds.h"
#include "capture/events/event_open.h"

#include <sys/ioctl.h>
#include <unistd.h>

struct kind_timer {
	uint32_t kind;
	int fd;
};

static bool are_parts_of_one(const struct event_terms *a, const struct event_terms *b)
{
	return a == b || (a->split_from && a->split_from == b->split_from);
}

static bool is_counted_on(const struct event_list *events, const struct event_terms *event,
			  uint32_t kind)
{
	array_for_each (other, &events->terms)
		if (other->core_kind == kind && are_parts_of_one(event, other))
			return true;
	return false;
}

static bool needs_timer(const struct event_list *events, uint32_t kind)
{
	array_for_each (event, &events->terms)
		if (event->core_kind && !is_counted_on(events, event, kind))
			return true;
	return false;
}

void kind_times_open(struct kind_times *times, const struct event_list *events,
		     const struct perf_event_attr *model, pid_t tid)
{
	struct arena arena = { 0 };

	array_for_each (event, &events->terms)
		if (event->core_kind)
			times->events = events;

	struct pmu_list kinds = times->events ? core_kinds_list(&arena) : (struct pmu_list){ 0 };

	array_for_each (kind, &kinds) {
		struct event_draft cycles = { .attr = *model };

		if (!needs_timer(events, kind->type))
			continue;
		core_kinds_narrow(&arena, kind, &cycles);

		int fd = event_open(&cycles.attr, tid, -1);

		if (fd >= 0 && !model->enable_on_exec)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		array_push(&times->timers, (struct kind_timer){ kind->type, fd });
	}
	array_free(&kinds);
	arena_free(&arena);
}

static uint64_t time_run(const struct kind_timer *timer)
{
	uint64_t words[3];

	return read(timer->fd, words, sizeof words) == sizeof words ? words[2] : 0;
}

/* The parts of one event are taken to wait for equal shares of their time. */
void kind_times_correct(const struct kind_times *times, struct count *row)
{
	const struct event_list *events = times->events;

	for (size_t i = 0; events && i < events->terms.count; i++) {
		const struct event_terms *event = &events->terms.items[i];
		double running = 0, enabled = (double)row[i].enabled;

		if (!event->core_kind)
			continue;
		for (size_t other = 0; other < events->terms.count; other++)
			if (are_parts_of_one(event, &events->terms.items[other]))
				running += (double)row[other].running;
		array_for_each (timer, &times->timers)
			if (!is_counted_on(events, event, timer->kind))
				enabled -= (double)time_run(timer);
		row[i].enabled = enabled > running && running > 0
					 ? (uint64_t)((double)row[i].running * enabled / running)
					 : row[i].running;
	}
}

void kind_times_close(struct kind_times *times)
{
	array_for_each (timer, &times->timers)
		file_close(timer->fd);
	array_free(&times->timers);
	times->events = NULL;
}
