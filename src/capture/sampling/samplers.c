#include "capture/sampling/samplers.h"

#include "base/file.h"
#include "capture/events/event_open.h"
#include "capture/events/event_refusal.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define TRACKER UINT32_MAX

/* Threads that were not yet attached can start others. Each pass leaves fewer of those. */
enum { MOST_PASSES = 8, ALL_TASKS = -1 };

enum outcome { OPENED, FAILED, GONE, FORBIDDEN };

static enum outcome outcome_of_refusal(void)
{
	return errno == ESRCH ? GONE : refusal_forbids(errno) ? FORBIDDEN : FAILED;
}

static bool keep(struct samplers *samplers, const struct channel *channel, int fd, uint32_t index,
		 struct error *error)
{
	array_push(&samplers->open, (struct open_event){ fd, index });
	return channel_take_output(channel, fd, error);
}

static bool starts_at_exec(const struct samplers *samplers)
{
	return samplers->target->kind == TARGET_COMMAND && !samplers->target->control.starts_off;
}

static enum outcome open_tracker(struct samplers *samplers, const struct channel *channel,
				 pid_t tid, struct error *error)
{
	struct event tracker = { .attr = sampling_tracker(samplers->sampling), .name = "mappings" };

	tracker.attr.disabled = tracker.attr.enable_on_exec =
		samplers->target->kind == TARGET_COMMAND;
	tracker.attr.read_format = PERF_FORMAT_LOST;

	int fd = event_open(&tracker.attr, tid, channel->cpu);

	if (fd < 0 && errno == EINVAL) { /* before Linux 6.0 */
		tracker.attr.read_format = 0;
		fd = event_open(&tracker.attr, tid, channel->cpu);
	}
	if (fd < 0 && errno == EINVAL) { /* before Linux 5.12 */
		tracker.attr.build_id = 0;
		fd = event_open(&tracker.attr, tid, channel->cpu);
	}
	if (fd >= 0)
		return keep(samplers, channel, fd, TRACKER, error) ? OPENED : FAILED;

	enum outcome outcome = outcome_of_refusal();

	event_explain_refusal(&tracker, errno, error);
	return outcome;
}

static enum outcome open_event(struct samplers *samplers, const struct channel *channel,
			       struct event *event, struct event_place place, struct error *error)
{
	const struct notices *notices =
		samplers->sampling->events_were_chosen ? samplers->notices : NULL;
	int fd = event->ids.count
			 ? event_open_at(samplers->list, event, place, error)
			 : event_open_nearest(samplers->list, event, place, notices, error);

	if (fd < 0)
		return outcome_of_refusal();
	recording_add_event_id(samplers->list->recording, event, event_id_of(fd));
	if (event == samplers->sampling->trace.event) {
		array_push(&samplers->open, (struct open_event){ fd, event->index });
		return trace_rings_connect(&samplers->traces, fd, place.cpu, place.tid, error)
			       ? OPENED
			       : FAILED;
	}
	if (!keep(samplers, channel, fd, event->index, error))
		return FAILED;
	return side_streams_join_event(&samplers->side_streams, event, fd, error) ? OPENED : FAILED;
}

static enum outcome open_events(struct samplers *samplers, const struct channel *channel, pid_t tid,
				struct error *error)
{
	int leader_fd = -1;

	array_for_each (entry, &samplers->list->recording->events) {
		struct event *event = *entry;
		bool leads = !event->group || event->group->first == event->index;

		if (leads)
			leader_fd = -1;
		if (!event_terms_run_on(&samplers->list->terms.items[event->index], channel->cpu) ||
		    (!leads && leader_fd < 0))
			continue;

		struct event_place place = { tid, channel->cpu, leader_fd,
					     target_cgroup_fd(samplers->target, event->index) };
		const struct trace_choice *trace = &samplers->sampling->trace;

		if (event == trace->event && trace->is_per_thread &&
		    channel != samplers->channels->all.items)
			continue;
		if (event == trace->event && trace->is_per_thread)
			place.cpu = -1;

		enum outcome outcome = open_event(samplers, channel, event, place, error);

		if (outcome != OPENED)
			return outcome;
		if (leads)
			leader_fd = array_last(&samplers->open)->fd;
	}
	return OPENED;
}

/* Samplers go first, since their refusal is the one that the user can do something about. */
static enum outcome open_on(struct samplers *samplers, pid_t tid, bool is_sampled,
			    struct error *error)
{
	enum outcome outcome = OPENED;
	int guard = is_sampled ? event_open_against_swapping(samplers->list, tid) : -1;

	if (guard >= 0)
		array_push(&samplers->guards, guard);
	array_for_each (channel, &samplers->channels->all) {
		if (outcome == OPENED && !channel->has_samples)
			outcome = open_tracker(samplers, channel, tid, error);
		else if (outcome == OPENED && is_sampled)
			outcome = open_events(samplers, channel, tid, error);
	}
	return outcome;
}

struct attaching {
	struct map seen; /* threads, by id */
	size_t opened, forbidden;
};

static bool attach_to(struct samplers *samplers, struct attaching *attaching, pid_t tid,
		      bool is_sampled, struct error *error)
{
	uint32_t *mark = map_slot(&attaching->seen, (uint32_t)tid, 0);

	if (*mark != MAP_ABSENT)
		return true;
	*mark = true;

	enum outcome outcome = open_on(samplers, tid, is_sampled, error);

	attaching->opened += outcome == OPENED && is_sampled;
	attaching->forbidden += outcome == FORBIDDEN;
	/* Some of a user's processes, such as ssh-agent, keep even that user out. */
	return outcome != FAILED && (outcome != FORBIDDEN || samplers->target->user);
}

/* A thread runs what any other thread of its process has mapped. */
static bool attach_once(struct samplers *samplers, struct attaching *attaching, struct error *error)
{
	struct thread_list threads = { 0 };
	struct id_list siblings = { 0 };
	bool attached = true;

	target_list_threads(samplers->target, &threads);
	array_for_each (thread, &threads) {
		attached = attached && attach_to(samplers, attaching, thread->tid, true, error);
		if (samplers->target->tids.count &&
		    (thread == threads.items || thread[-1].pid != thread->pid))
			tasks_list_threads(thread->pid, &siblings);
	}
	array_for_each (tid, &siblings)
		attached = attached && attach_to(samplers, attaching, *tid, false, error);
	array_free(&threads);
	array_free(&siblings);
	return attached;
}

static bool attach(struct samplers *samplers, struct error *error)
{
	struct attaching attaching = { 0 };
	bool attached = attach_once(samplers, &attaching, error);
	size_t first_late = samplers->open.count;

	for (size_t pass = 1, seen = 0;
	     attached && pass < MOST_PASSES && seen < attaching.seen.count; pass++) {
		seen = attaching.seen.count;
		attached = attach_once(samplers, &attaching, error);
	}
	map_free(&attaching.seen);
	if (first_late < samplers->open.count)
		samplers->first_late_id = event_id_of(samplers->open.items[first_late].fd);
	if (!attached || (!attaching.opened && attaching.forbidden))
		return false;
	if (attaching.forbidden)
		notify(samplers->notices,
		       "%zu threads do not let themselves be recorded, and are left out",
		       attaching.forbidden);
	return attaching.opened ||
	       fail(error, "there is nothing to record: no such task is running");
}

static void configure(struct samplers *samplers, struct event *event)
{
	struct stack_choice *choice = &samplers->sampling->by_event.items[event->index].choice;

	if (choice->method == STACKS_BPF_COPY && !samplers->side_streams.programs[STREAM_STACKS])
		choice->method = STACKS_KERNEL_COPY;
	if (choice->method == STACKS_KERNEL_COPY && !choice->copy_size) {
		choice->copy_size =
			(uint32_t)size_min(samplers->channels->ring_size / 4, LARGEST_KERNEL_COPY);
		choice->adds_chain =
			!samplers->sampling->keeps_copies && choice->copy_size > FRAME_POINTER_COPY;
	}
	sampling_configure(samplers->sampling, samplers->list, event);
	event->attr.enable_on_exec = event->attr.disabled && starts_at_exec(samplers);
	side_streams_mark(&samplers->side_streams, event);
	if (event->attr.sample_stack_user > samplers->most_bytes_copied)
		samplers->most_bytes_copied = event->attr.sample_stack_user;
}

static bool has_open_part(const struct event_list *list, const char *split_from)
{
	array_for_each (event, &list->recording->events)
		if (split_from && list->terms.items[(*event)->index].split_from == split_from &&
		    (*event)->ids.count)
			return true;
	return false;
}

/* With -C, a kind of core may have no CPU. Its event is stored all the same, so it needs an id. */
static bool check_all_are_open(const struct samplers *samplers, struct error *error)
{
	const struct event_list *list = samplers->list;

	array_for_each (event, &list->recording->events) {
		if ((*event)->ids.count)
			continue;
		if (!has_open_part(list, list->terms.items[(*event)->index].split_from))
			return fail(error,
				    "cannot record '%s': it exists on none of the chosen CPUs",
				    (*event)->name);
		recording_add_event_id(list->recording, *event,
				       (UINT64_C(1) << 62) + (*event)->index);
	}
	return true;
}

bool samplers_open(struct samplers *samplers, pid_t command, struct error *error)
{
	enum target_kind kind = samplers->target->kind;

	samplers->side_streams = (struct side_streams){ .list = samplers->list,
							.sampling = samplers->sampling,
							.channels = samplers->channels };
	side_streams_load(&samplers->side_streams, samplers->target, samplers->notices);
	samplers->most_bytes_copied = samplers->side_streams.most_bytes_copied;
	array_for_each (event, &samplers->list->recording->events)
		configure(samplers, *event);
	if (samplers->sampling->trace.event)
		trace_rings_prepare(&samplers->traces, &samplers->sampling->trace, samplers->list);
	if (kind == TARGET_TASKS ? !attach(samplers, error)
				 : open_on(samplers, kind == TARGET_CPUS ? ALL_TASKS : command,
					   true, error) != OPENED)
		return false;
	if (!check_all_are_open(samplers, error) ||
	    !side_streams_connect(&samplers->side_streams, error))
		return false;
	trace_rings_share_channels(&samplers->traces, samplers->channels);
	return true;
}

void samplers_start(const struct samplers *samplers)
{
	side_streams_start(&samplers->side_streams); /* first, so that no sample lacks its stack */
	if (!samplers->target->control.starts_off && !starts_at_exec(samplers))
		samplers_switch(samplers, "", true);
}

bool samplers_switch(const struct samplers *samplers, const char *name, bool on)
{
	const struct event_list *list = samplers->list;
	bool found = false;

	array_for_each (open, &samplers->open) {
		if (open->index == TRACKER ||
		    !event_list_names(list, list->recording->events.items[open->index], name))
			continue;
		ioctl(open->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		found = true;
	}
	return found;
}

void samplers_stop(const struct samplers *samplers)
{
	array_for_each (event, &samplers->open)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	side_streams_stop(&samplers->side_streams);
}

static uint64_t count_lost(const struct samplers *samplers, uint32_t index)
{
	uint64_t lost = 0, count_and_lost[2];

	array_for_each (open, &samplers->open)
		if (open->index == index &&
		    read(open->fd, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
			lost += count_and_lost[1];
	return lost;
}

bool samplers_count_lost(const struct samplers *samplers, const struct event *event, uint64_t *lost)
{
	bool counts = event->attr.read_format & PERF_FORMAT_LOST;

	*lost = counts ? count_lost(samplers, event->index) : 0;
	return counts;
}

uint64_t samplers_count_lost_sideband(const struct samplers *samplers)
{
	return count_lost(samplers, TRACKER);
}

void samplers_close(struct samplers *samplers)
{
	side_streams_close(&samplers->side_streams);
	trace_rings_close(&samplers->traces);
	while (samplers->open.count)
		file_close(samplers->open.items[--samplers->open.count].fd);
	array_free(&samplers->open);
	array_for_each (fd, &samplers->guards)
		file_close(*fd);
	array_free(&samplers->guards);
}
