#include "capture/counting/counter_set.h"

#include "capture/events/event_refusal.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FD_UNSUPPORTED = -1, FD_ELSEWHERE = -2 };

/* A filter or breakpoint that the kernel rejects is EINVAL too, and is the user's to correct. */
static bool is_unsupported(const struct event *event, const struct event_terms *terms, int cause)
{
	return refusal_means_missing(cause) ||
	       (cause == EINVAL && !terms->filter && event->attr.type != PERF_TYPE_BREAKPOINT);
}

bool counter_set_settle_events(struct event_list *events, const struct target *target,
			       struct error *error)
{
	bool on_cpus = target->kind == TARGET_CPUS;
	struct event_place place = { on_cpus ? -1 : 0, on_cpus ? target->cpus.items[0] : -1, -1,
				     -1 };

	array_for_each (entry, &events->recording->events) {
		struct event *event = *entry;
		int fd = event_open(&event->attr, place.tid, place.cpu);

		if (fd < 0 && refusal_forbids(errno))
			fd = event_open_nearest(events, event, place, NULL, error);
		if (fd >= 0)
			close(fd);
		else if (refusal_forbids(errno))
			return false;
	}
	return true;
}

static struct perf_event_attr counting_attr(const struct perf_event_attr *attr,
					    struct counter_place place, bool leads)
{
	return (struct perf_event_attr){
		.size = sizeof *attr,
		.type = attr->type,
		.config = attr->config,
		.config1 = attr->config1,
		.config2 = attr->config2,
		.bp_type = attr->bp_type,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = attr->exclude_user,
		.exclude_kernel = attr->exclude_kernel,
		.exclude_hv = attr->exclude_hv,
		.exclude_idle = attr->exclude_idle,
		.exclude_host = attr->exclude_host,
		.exclude_guest = attr->exclude_guest,
		.pinned = leads && attr->pinned,
		.exclusive = leads && attr->exclusive,
		.disabled = leads,
		.enable_on_exec = leads && place.waits_for_exec,
		.inherit = place.inherits,
	};
}

/* The first of a group's events that could be opened leads it. */
static int leader_of(const struct counter_set *set, const struct event *event)
{
	for (size_t i = event->group ? event->group->first : event->index; i < event->index; i++)
		if (set->fds.items[i] >= 0)
			return set->fds.items[i];
	return -1;
}

static bool open_counter(struct counter_set *set, const struct event_list *events,
			 const struct target *target, struct counter_place place,
			 struct error *error)
{
	struct event event = *events->recording->events.items[set->fds.count];
	const struct event_terms *terms = &events->terms.items[event.index];
	struct event_place at = { place.tid, place.cpu, leader_of(set, &event),
				  place.tid < 0 ? target_cgroup_fd(target, event.index) : -1 };

	if (!event_terms_run_on(terms, place.cpu)) {
		array_push(&set->fds, FD_ELSEWHERE);
		return true;
	}
	event.attr = counting_attr(&event.attr, place, at.leader_fd < 0);

	int fd = event_open_at(events, &event, at, error);
	int cause = errno;

	array_push(&set->fds, fd < 0 ? FD_UNSUPPORTED : fd);
	if (fd < 0 && refusal_forbids(cause) && place.tid >= 0)
		error_set(error,
			  "cannot count thread %d: it is another user's, or has raised privileges\n"
			  "  Run as root.",
			  place.tid);
	errno = cause;
	return fd >= 0 || is_unsupported(&event, terms, cause);
}

bool counter_set_open(struct counter_set *set, const struct event_list *events,
		      const struct target *target, struct counter_place place, struct error *error)
{
	while (set->fds.count < events->recording->events.count) {
		if (!open_counter(set, events, target, place, error)) {
			int cause = errno;

			counter_set_close(set);
			errno = cause;
			return false;
		}
	}
	int guard = place.inherits ? event_open_against_swapping(events, place.tid) : -1;

	if (guard >= 0)
		array_push(&set->guards, guard);
	if (place.cpu < 0) {
		const struct perf_event_attr model = counting_attr(
			&(struct perf_event_attr){ .exclude_kernel = 1, .exclude_hv = 1 }, place,
			true);

		kind_times_open(&set->kind_times, events, &model, place.tid);
	}
	array_for_each (fd, &set->fds)
		if (*fd >= 0 && !place.waits_for_exec)
			ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	return true;
}

void counter_set_read(const struct counter_set *set, struct count *row)
{
	for (size_t i = 0; i < set->fds.count; i++) {
		int fd = set->fds.items[i];
		uint64_t words[3];

		if (fd < 0)
			row[i].state = fd == FD_ELSEWHERE ? COUNT_ELSEWHERE : COUNT_UNSUPPORTED;
		else if (read(fd, words, sizeof words) == sizeof words)
			row[i] = (struct count){ words[0], words[1], words[2], COUNT_OPENED };
		else /* a pinned event that has lost its place on the hardware */
			row[i] = (struct count){ .state = COUNT_OPENED };
	}
	kind_times_correct(&set->kind_times, row);
}

void counter_set_close(struct counter_set *set)
{
	/* Members first: without their leader, they would be scheduled anew. */
	for (size_t i = set->fds.count; i--;)
		if (set->fds.items[i] >= 0)
			close(set->fds.items[i]);
	array_free(&set->fds);
	array_for_each (fd, &set->guards)
		close(*fd);
	array_free(&set->guards);
	kind_times_close(&set->kind_times);
}
