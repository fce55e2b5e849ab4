#include "capture/sampling/side_streams.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/bpf/augmenter.h"
#include "capture/bpf/scheduler.h"
#include "capture/bpf/stack_copier.h"
#include "capture/events/event_open.h"

#include <errno.h>
#include <sys/ioctl.h>

static const struct event_terms *terms_of(const struct side_streams *streams,
					  const struct event *event)
{
	return &streams->list->terms.items[event->index];
}

static bool has_bpf_stacks(const struct side_streams *streams, const struct event *event)
{
	return streams->sampling->by_event.items[event->index].choice.method == STACKS_BPF_COPY;
}

static struct served_event served_as(const struct side_streams *streams, const struct event *event)
{
	const struct event_terms *terms = terms_of(streams, event);

	return (struct served_event){
		.terms = terms,
		/* The counts that come with a sample are those since the one before. */
		.frequency = terms->reads_group
				     ? 0
				     : sampling_frequency_of(streams->sampling, terms, event),
		.is_precise = event->attr.precise_ip,
		.stores_period = sampling_asks_for_period(streams->sampling, terms, event) &&
				 !terms->reads_group,
	};
}

/* One program serves all events, so it copies as much as any of them asks for. */
static struct kernel_program *load_stacks(struct side_streams *streams,
					  const struct notices *notices)
{
	ARRAY(struct served_event) served = { 0 };
	size_t most = 0;
	bool all_have_sizes = true;

	(void)notices; /* the caller tells, as it knows what takes its place */
	array_for_each (event, &streams->list->recording->events) {
		size_t chosen = streams->sampling->by_event.items[(*event)->index].choice.copy_size;

		if (!has_bpf_stacks(streams, *event))
			continue;
		array_push(&served, served_as(streams, *event));
		most = size_max(most, chosen ? chosen : USUAL_MOST_BYTES);
		all_have_sizes &= chosen != 0;
	}

	const struct stack_copier_settings settings = {
		.cpu_limit = streams->cpu_limit,
		.most_bytes = (uint32_t)size_min(most, streams->channels->ring_size / 2),
		.ring_size = (uint32_t)size_min(streams->channels->ring_size, INT32_MAX),
		.copies_all = all_have_sizes,
		.serves_wakers = streams->sampling->with_wakers,
		.events = served.items,
		.event_count = served.count,
		.mark = streams->mark,
		.calls = streams->sampling->calls,
	};
	struct kernel_program *program =
		served.count ? stack_copier_load(&settings, &streams->why_no_stacks) : NULL;

	if (program)
		streams->most_bytes_copied = settings.most_bytes;
	streams->hints = stack_copier_hints(program);
	array_for_each (channel, &streams->channels->all)
		if (channel->has_samples && streams->hints && stack_copier_skips_stacks(&settings))
			channel->assembly.backlog =
				&streams->hints->backlogs[channel->cpu % BACKLOGS];
	array_free(&served);
	return program;
}

static const char *stacks_entry_point(const struct side_streams *streams, const struct event *event)
{
	return stack_copier_entry_point(served_as(streams, event));
}

static void take_stack_piece(struct channel *channel, struct cursor body)
{
	if (stack_assembly_add(&channel->assembly, body))
		ring_release(&channel->ring);
}

static void drop_stack_pieces(struct channel *channel)
{
	stack_assembly_drop(&channel->assembly);
}

static bool is_system_call(const struct side_streams *streams, const struct event *event)
{
	return terms_of(streams, event)->syscall_half;
}

static struct kernel_program *load_arguments(struct side_streams *streams,
					     const struct notices *notices)
{
	struct error why;

	if (!streams->sampling->augments_args)
		return NULL;

	struct kernel_program *program =
		augmenter_load(streams->sampling->calls, streams->mark, streams->cpu_limit, &why);

	if (!program)
		notify(notices, "paths will show as addresses: BPF reads them, but %s",
		       why.message);
	return program;
}

static const char *arguments_entry_point(const struct side_streams *streams,
					 const struct event *event)
{
	return augmenter_entry_point(terms_of(streams, event)->syscall_half);
}

static void take_argument_piece(struct channel *channel, struct cursor body)
{
	augmented_assembly_add(&channel->augmented, body);
}

static void drop_argument_pieces(struct channel *channel)
{
	channel->augmented.args.count = 0;
}

static bool is_off_cpu(const struct side_streams *streams, const struct event *event)
{
	(void)streams;
	return event_is_off_cpu(event);
}

static struct kernel_program *load_wakeups(struct side_streams *streams,
					   const struct notices *notices)
{
	(void)notices;

	const struct event *last = *array_last(&streams->list->recording->events);

	return event_is_off_cpu(last) && !last->attr.exclude_kernel
		       ? scheduler_load_wakeups(streams->mark, streams->cpu_limit)
		       : NULL;
}

static const struct stream_type {
	/* NULL if it is not wanted, or not to be had. */
	struct kernel_program *(*load)(struct side_streams *streams, const struct notices *notices);
	bool (*serves)(const struct side_streams *streams, const struct event *event);

	/* A program either runs at each sample of those events, or has a place of its own. */
	const char *(*entry_point)(const struct side_streams *streams, const struct event *event);
	void (*start)(struct kernel_program *program);
	const char *job, *advice; /* for when it cannot be attached */

	/* NULL if its records have times, and are taken in order like the kernel's. */
	void (*take_piece)(struct channel *channel, struct cursor body);
	void (*drop_pieces)(struct channel *channel);
	bool can_be_urgent;
} types[STREAM_COUNT] = {
	[STREAM_STACKS] = { load_stacks, has_bpf_stacks, stacks_entry_point,
			    .job = "copy the stacks",
			    .advice = "\n  Use --call-graph dwarf,65528 for the kernel's own copy.",
			    .take_piece = take_stack_piece, .drop_pieces = drop_stack_pieces,
			    .can_be_urgent = true },
	[STREAM_ARGUMENTS] = { load_arguments, is_system_call, arguments_entry_point,
			       .job = "read the paths", .advice = "",
			       .take_piece = take_argument_piece,
			       .drop_pieces = drop_argument_pieces },
	[STREAM_WAKEUPS] = { load_wakeups, is_off_cpu, .start = scheduler_start_wakeups },
};

void side_streams_load(struct side_streams *streams, const struct target *target,
		       const struct notices *notices)
{
	streams->cpu_limit = *array_last(&target->cpus) + 1;
	if (target->kind != TARGET_CPUS)
		streams->mark = clock_ns(CLOCK_MONOTONIC); /* no other recorder has the same */
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		streams->programs[stream] = types[stream].load(streams, notices);
}

bool side_stream_serves(const struct side_streams *streams, enum side_stream stream,
			const struct event *event)
{
	return streams->programs[stream] && types[stream].serves(streams, event);
}

static bool is_probe(const struct side_streams *streams, const struct event *event)
{
	return terms_of(streams, event)->kind != EVENT_OTHER;
}

/* Only a program that runs for every task needs it. */
void side_streams_mark(const struct side_streams *streams, struct event *event)
{
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		if (side_stream_serves(streams, stream, event) &&
		    (types[stream].start || is_probe(streams, event)))
			event->attr.sig_data = streams->mark;
}

static bool runs_at_samples(const struct side_streams *streams, enum side_stream stream,
			    const struct event *event)
{
	return types[stream].entry_point && side_stream_serves(streams, stream, event);
}

static bool attach(const struct side_streams *streams, enum side_stream stream,
		   const struct event *event, int fd, struct error *error)
{
	const struct stream_type *type = &types[stream];

	return (fd >= 0 && kernel_program_attach(streams->programs[stream],
						 type->entry_point(streams, event), fd)) ||
	       fail(error, "cannot %s of '%s' with BPF: %s%s", type->job, event->name,
		    strerror(errno), type->advice);
}

bool side_streams_join_event(const struct side_streams *streams, const struct event *event, int fd,
			     struct error *error)
{
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		if (!is_probe(streams, event) && runs_at_samples(streams, stream, event) &&
		    !attach(streams, stream, event, fd, error))
			return false;
	return true;
}

/* On recent kernels a child inherits its parent's program, and takes it off the tracepoint for all
 * when it exits. So the program hangs on an idle event that nobody inherits. */
static int open_hook(struct side_streams *streams, const struct event *event)
{
	struct perf_event_attr attr = { .size = sizeof attr,
					.type = event->attr.type,
					.config = event->attr.config,
					.disabled = 1 };
	int fd = event_open(&attr, 0, -1);

	if (fd >= 0)
		array_push(&streams->hooks, fd);
	return fd;
}

static bool open_output(struct side_streams *streams, enum side_stream stream,
			struct channel *channel, enum stream_output output, struct error *error)
{
	const struct bpf_output place = { channel->cpu,
					  channel->cpu + (int)output * streams->cpu_limit,
					  streams->sampling->clock, output == OUTPUT_URGENT };
	int fd = kernel_program_open_output(streams->programs[stream], place);

	if (fd < 0)
		return fail(error, "cannot open the BPF output event for CPU %d: %s", channel->cpu,
			    strerror(errno));
	array_push(&streams->outputs, fd);
	channel->stream_ids[stream][output] = event_id_of(fd);
	return channel_take_output(channel, fd, error);
}

static bool connect_stream(struct side_streams *streams, enum side_stream stream,
			   struct error *error)
{
	array_for_each (event, &streams->list->recording->events)
		if (is_probe(streams, *event) && runs_at_samples(streams, stream, *event) &&
		    !attach(streams, stream, *event, open_hook(streams, *event), error))
			return false;
	array_for_each (channel, &streams->channels->all)
		if (channel->has_samples &&
		    (!open_output(streams, stream, channel, OUTPUT_USUAL, error) ||
		     (types[stream].can_be_urgent &&
		      !open_output(streams, stream, channel, OUTPUT_URGENT, error))))
			return false;
	return true;
}

static bool connect_wakers(const struct side_streams *streams, struct error *error)
{
	struct kernel_program *copier = streams->programs[STREAM_STACKS];

	if (!copier)
		return fail(error, "--wakers needs BPF, but %s", streams->why_no_stacks.message);
	return (streams->programs[STREAM_WAKEUPS] && stack_copier_start_for_wakers(copier)) ||
	       fail(error, "--wakers: this kernel does not let BPF watch its scheduler");
}

bool side_streams_connect(struct side_streams *streams, struct error *error)
{
	if (streams->sampling->with_wakers && !connect_wakers(streams, error))
		return false;
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		if (streams->programs[stream] && !connect_stream(streams, stream, error))
			return false;
	return true;
}

void side_streams_start(const struct side_streams *streams)
{
	array_for_each (fd, &streams->outputs)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		if (streams->programs[stream] && types[stream].start)
			types[stream].start(streams->programs[stream]);
}

void side_streams_stop(const struct side_streams *streams)
{
	array_for_each (fd, &streams->outputs)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool side_streams_take_piece(struct channel *channel, const struct record *record)
{
	struct cursor body = record->body;
	uint64_t id = cursor_u64(&body);

	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		if (types[stream].take_piece &&
		    (id == channel->stream_ids[stream][OUTPUT_USUAL] ||
		     id == channel->stream_ids[stream][OUTPUT_URGENT])) {
			types[stream].take_piece(channel, body);
			return true;
		}
	return false;
}

void side_streams_drop_pieces(struct channel *channel)
{
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++)
		if (types[stream].drop_pieces)
			types[stream].drop_pieces(channel);
}

static void close_all(struct id_list *fds)
{
	array_for_each (fd, fds)
		file_close(*fd);
	array_free(fds);
}

void side_streams_close(struct side_streams *streams)
{
	close_all(&streams->outputs);
	close_all(&streams->hooks);
	for (enum side_stream stream = 0; stream < STREAM_COUNT; stream++) {
		kernel_program_free(streams->programs[stream]);
		streams->programs[stream] = NULL;
	}
	streams->hints = NULL;
}
