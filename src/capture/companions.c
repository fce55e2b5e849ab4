#include "capture/companions.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/event_open.h"
#include "capture/memory_noter.h"
#include "capture/scheduler.h"
#include "capture/stack_copier.h"

#include <errno.h>
#include <sys/ioctl.h>

static const struct event_terms *terms_of(const struct companions *companions,
					  const struct event *event)
{
	return &companions->list->terms.items[event->index];
}

bool companions_copy_stacks_of(const struct companions *companions, const struct event *event)
{
	return companions->sampling->by_event.items[event->index].choice.method == STACKS_BPF_COPY;
}

bool companions_note_memory_for(const struct companions *companions, const struct event *event)
{
	return companions->noter && terms_of(companions, event)->call_half;
}

static struct served_event served_as(const struct companions *companions, const struct event *event)
{
	const struct event_terms *terms = terms_of(companions, event);

	return (struct served_event){
		.terms = terms,
		/* The counts that come with a sample are those since the one before. */
		.frequency = terms->reads_group
				     ? 0
				     : sampling_frequency_of(companions->sampling, terms, event),
		.is_precise = event->attr.precise_ip,
	};
}

/* One program serves all events, so it copies as much as any of them asks for. */
static void load_copier(struct companions *companions, int cpu_limit)
{
	ARRAY(struct served_event) served = { 0 };
	size_t most = 0;
	bool all_have_sizes = true;

	array_for_each (event, &companions->list->recording->events) {
		size_t chosen =
			companions->sampling->by_event.items[(*event)->index].choice.copy_size;

		if (!companions_copy_stacks_of(companions, *event))
			continue;
		array_push(&served, served_as(companions, *event));
		most = size_max(most, chosen ? chosen : USUAL_MOST_BYTES);
		all_have_sizes &= chosen != 0;
	}

	const struct stack_copier_settings settings = {
		.cpu_limit = cpu_limit,
		.most_bytes = (uint32_t)size_min(most, companions->channels->ring_size / 2),
		.copies_all = all_have_sizes,
		.events = served.items,
		.event_count = served.count,
		.mark = companions->mark,
		.calls = companions->sampling->calls,
	};

	if (served.count)
		companions->copier = stack_copier_load(&settings, &companions->why_no_copier);
	if (companions->copier)
		companions->most_bytes_copied = settings.most_bytes;
	if (!settings.copies_all)
		companions->hints = stack_copier_hints(companions->copier);
	array_free(&served);
}

void companions_load(struct companions *companions, const struct target *target,
		     const struct notices *notices)
{
	int cpu_limit = companions->cpu_limit = *array_last(&target->cpus) + 1;
	struct error why;

	if (target->kind != TARGET_CPUS)
		companions->mark = clock_ns(CLOCK_MONOTONIC); /* no other recorder has the same */
	load_copier(companions, cpu_limit);
	if (event_is_off_cpu(*array_last(&companions->list->recording->events)))
		companions->wakeups = scheduler_load_wakeups(companions->mark, cpu_limit);
	if (!companions->sampling->notes_memory)
		return;
	companions->noter =
		memory_noter_load(companions->sampling->calls, companions->mark, cpu_limit, &why);
	if (!companions->noter)
		notify(notices, "paths will show as addresses: BPF reads them, but %s",
		       why.message);
}

void companions_mark(const struct companions *companions, struct event *event)
{
	if (terms_of(companions, event)->kind == EVENT_OTHER
		    ? companions->wakeups && event_is_off_cpu(event)
		    : companions_copy_stacks_of(companions, event) ||
			      companions_note_memory_for(companions, event))
		event->attr.sig_data = companions->mark;
}

static bool attach_copier(const struct companions *companions, const struct event *event, int fd,
			  struct error *error)
{
	const char *entry_point = stack_copier_entry_point(served_as(companions, event));

	return (fd >= 0 && kernel_program_attach(companions->copier, entry_point, fd)) ||
	       fail(error,
		    "cannot copy the stacks of '%s' with BPF: %s\n"
		    "  Use --call-graph dwarf,65528 for the kernel's own copy.",
		    event->name, strerror(errno));
}

static bool attach_noter(const struct companions *companions, const struct event *event, int fd,
			 struct error *error)
{
	const char *entry_point = memory_noter_entry_point(terms_of(companions, event)->call_half);

	return (fd >= 0 && kernel_program_attach(companions->noter, entry_point, fd)) ||
	       fail(error, "cannot read the paths of '%s' with BPF: %s", event->name,
		    strerror(errno));
}

bool companions_join_event(const struct companions *companions, const struct event *event, int fd,
			   struct error *error)
{
	return !companions_copy_stacks_of(companions, event) ||
	       terms_of(companions, event)->kind != EVENT_OTHER ||
	       attach_copier(companions, event, fd, error);
}

/* On recent kernels a child inherits its parent's program, and takes it off the tracepoint for all
 * when it exits. So the program hangs on an idle event that nobody inherits. */
static int open_hook(struct companions *companions, const struct event *event)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.type = event->attr.type,
					.config = event->attr.config,
					.disabled = 1 };
	int fd = event_open(&attr, 0, -1);

	if (fd >= 0)
		array_push(&companions->hooks, fd);
	return fd;
}

static bool hook_probe(struct companions *companions, const struct event *event,
		       struct error *error)
{
	if (companions_copy_stacks_of(companions, event) &&
	    !attach_copier(companions, event, open_hook(companions, event), error))
		return false;
	return !companions_note_memory_for(companions, event) ||
	       attach_noter(companions, event, open_hook(companions, event), error);
}

static bool open_outlet(struct companions *companions, struct kernel_program *program,
			const struct channel *channel, bool wakes_recorder, uint64_t *id,
			struct error *error)
{
	if (!program)
		return true;

	int fd = kernel_program_open_outlet(
		program,
		(struct outlet_place){ channel->cpu,
				       channel->cpu + wakes_recorder * companions->cpu_limit,
				       wakes_recorder });

	if (fd < 0)
		return fail(error, "cannot open BPF's way to CPU %d: %s", channel->cpu,
			    strerror(errno));
	array_push(&companions->outlets, fd);
	*id = event_id_of(fd);
	return channel_take_output(channel, fd, error);
}

static bool open_outlets(struct companions *companions, struct channel *channel,
			 struct error *error)
{
	return open_outlet(companions, companions->copier, channel, false, &channel->stacks_id,
			   error) &&
	       open_outlet(companions, companions->copier, channel, true,
			   &channel->urgent_stacks_id, error) &&
	       open_outlet(companions, companions->noter, channel, false, &channel->notes_id,
			   error) &&
	       open_outlet(companions, companions->wakeups, channel, false, &channel->wakeups_id,
			   error);
}

bool companions_connect(struct companions *companions, struct error *error)
{
	array_for_each (event, &companions->list->recording->events)
		if (terms_of(companions, *event)->kind != EVENT_OTHER &&
		    !hook_probe(companions, *event, error))
			return false;
	array_for_each (channel, &companions->channels->all)
		if (channel->has_samples && !open_outlets(companions, channel, error))
			return false;
	return true;
}

void companions_start(const struct companions *companions)
{
	array_for_each (fd, &companions->outlets)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	scheduler_start_wakeups(companions->wakeups);
}

void companions_stop(const struct companions *companions)
{
	array_for_each (fd, &companions->outlets)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

static void close_all(struct id_list *fds)
{
	array_for_each (fd, fds)
		file_close(*fd);
	array_free(fds);
}

void companions_close(struct companions *companions)
{
	close_all(&companions->outlets);
	close_all(&companions->hooks);
	kernel_program_free(companions->copier);
	kernel_program_free(companions->noter);
	kernel_program_free(companions->wakeups);
	companions->copier = companions->noter = companions->wakeups = NULL;
	companions->hints = NULL;
}
