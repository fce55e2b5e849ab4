#include "capture/channels.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/event_open.h"
#include "capture/host.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

struct opening {
	struct channels *channels;
	struct event_list *list;
	struct recording *events;
	struct sampling *sampling;
	pid_t pid;
	const struct notices *notices;
	struct error *error;
	size_t ring_size, tracker_ring_size;
};

static size_t power_of_two_below(size_t size)
{
	while (size & (size - 1))
		size &= size - 1;
	return size;
}

/* Room for the recorder to be away for some tens of milliseconds, within a total for all CPUs. */
static size_t ample_ring_size(const struct sampling *sampling, size_t cpus)
{
	if (sampling->stacks == STACKS_NONE)
		return 512 * KIB;
	if (sampling->stacks == STACKS_FRAME_POINTERS)
		return 2 * MIB;
	return size_min(size_max(power_of_two_below(128 * MIB / cpus), 4 * MIB), 16 * MIB);
}

/* Rings are locked in memory. On a small board, ample ones would have processes killed for room. */
static size_t choose_ring_size(const struct sampling *sampling, size_t cpus)
{
	size_t share = (size_t)sysconf(_SC_PHYS_PAGES) / 16 / cpus * (size_t)getpagesize();

	if (sampling->ring_size)
		return sampling->ring_size;
	return size_min(ample_ring_size(sampling, cpus),
			size_max(power_of_two_below(share), 512 * KIB));
}

static void load_copier(struct opening *opening, int cpu_limit)
{
	struct channels *channels = opening->channels;
	struct sampling *sampling = opening->sampling;
	size_t most = opening->ring_size / 2;

	channels->most_bytes_copied =
		(uint32_t)(sampling->copy_size ? size_min(sampling->copy_size, most) : most);
	channels->copier =
		stack_copier_new(cpu_limit, channels->most_bytes_copied, &channels->why_no_bpf);
	if (!channels->copier)
		sampling->stacks = STACKS_KERNEL_COPY;
}

static bool open_tracker(struct opening *opening, struct channel *channel)
{
	struct event tracker = { .attr = sampling_tracker(opening->sampling), .name = "mappings" };
	int fd = event_open(&tracker.attr, opening->pid, channel->cpu);

	if (fd < 0 && errno == EINVAL) { /* before Linux 5.12 */
		tracker.attr.build_id = 0;
		fd = event_open(&tracker.attr, opening->pid, channel->cpu);
	}
	if (fd < 0)
		event_explain_refusal(&tracker, errno, opening->error);
	else
		array_push(&channel->fds, fd);
	return fd >= 0;
}

static uint64_t id_of(int fd)
{
	uint64_t id = 0;

	ioctl(fd, PERF_EVENT_IOC_ID, &id);
	return id;
}

static bool open_event(struct opening *opening, struct event *event, struct channel *channel)
{
	struct stack_copier *copier = opening->channels->copier;
	int fd;

	if (!event->ids.count)
		fd = event_open_nearest(opening->list, event,
					(struct event_place){ opening->pid, channel->cpu, -1, -1 },
					opening->sampling->events_were_chosen ? opening->notices
									      : NULL,
					opening->error);
	else if ((fd = event_open(&event->attr, opening->pid, channel->cpu)) < 0)
		event_explain_refusal(event, errno, opening->error);
	if (fd < 0)
		return false;
	array_push(&channel->fds, fd);
	recording_add_event_id(opening->events, event, id_of(fd));
	if (copier && !stack_copier_attach(copier, fd))
		return fail(opening->error,
			    "cannot copy the stacks of '%s' with BPF: %s\n"
			    "  Use --call-graph dwarf,65528 for the kernel's own copy.",
			    event->name, strerror(errno));
	return true;
}

static bool open_samplers(struct opening *opening, struct channel *channel)
{
	struct stack_copier *copier = opening->channels->copier;

	array_for_each (event, &opening->events->events)
		if (!open_event(opening, *event, channel))
			return false;
	if (!copier)
		return true;

	int outlet = stack_copier_open_outlet(copier, channel->cpu);

	if (outlet < 0)
		return fail(opening->error, "cannot open BPF's way to CPU %d: %s", channel->cpu,
			    strerror(errno));
	array_push(&channel->fds, outlet);
	channel->outlet_id = id_of(outlet);
	return true;
}

static void close_events(struct opening *opening)
{
	array_for_each (channel, &opening->channels->all) {
		ring_unmap(&channel->ring);
		while (channel->fds.count)
			file_close(channel->fds.items[--channel->fds.count]);
	}
}

static bool open_events(struct opening *opening)
{
	array_for_each (event, &opening->events->events) {
		(*event)->ids.count = 0;
		(*event)->attr.watermark = 1;
		(*event)->attr.wakeup_watermark =
			(uint32_t)size_min(opening->ring_size / 4, 4 * MIB);
	}
	array_for_each (channel, &opening->channels->all)
		if (!(channel->has_samples ? open_samplers(opening, channel)
					   : open_tracker(opening, channel)))
			return false;
	return true;
}

/* On failure, errno says why. */
static bool map_rings(struct opening *opening)
{
	array_for_each (channel, &opening->channels->all) {
		int owner = channel->fds.items[0];

		if (!ring_map(&channel->ring, owner,
			      channel->has_samples ? opening->ring_size
						   : opening->tracker_ring_size))
			return false;
		for (size_t i = 1; i < channel->fds.count; i++)
			if (ioctl(channel->fds.items[i], PERF_EVENT_IOC_SET_OUTPUT, owner) != 0)
				return false;
	}
	return true;
}

static size_t largest_sample(const struct opening *opening)
{
	return opening->events->events.items[0]->attr.sample_stack_user + 2 * KIB;
}

/* Fails when they cannot be any smaller. */
static bool shrink_rings(struct opening *opening)
{
	size_t page = (size_t)getpagesize();
	bool can_shrink_samples = !opening->sampling->ring_size &&
				  opening->ring_size / 2 >= size_max(largest_sample(opening), page);

	if (opening->tracker_ring_size > page &&
	    (opening->tracker_ring_size * 4 > opening->ring_size || !can_shrink_samples))
		opening->tracker_ring_size /= 2;
	else if (can_shrink_samples)
		opening->ring_size /= 2;
	else
		return false;
	return true;
}

static const char *describe_lock_limits(struct arena *arena)
{
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return arena_format(arena, "kernel.perf_event_mlock_kb is %ld and ulimit -l is %llu",
			    kernel_setting("perf_event_mlock_kb", 0),
			    (unsigned long long)limit.rlim_cur / KIB);
}

static bool open_with_largest_rings(struct opening *opening)
{
	struct arena *arena = &opening->events->arena;
	size_t wanted = opening->ring_size;

	for (;;) {
		if (!open_events(opening))
			return false;
		if (map_rings(opening))
			break;
		if (errno != EPERM && errno != ENOMEM)
			return fail(opening->error, "cannot map the kernel's rings: %s",
				    strerror(errno));
		if (errno == ENOMEM && opening->sampling->ring_size)
			return fail(opening->error,
				    "there is no memory for rings of %zu KiB\n  Use a smaller -m.",
				    opening->ring_size / KIB);
		if (!shrink_rings(opening))
			return fail(
				opening->error,
				"cannot lock rings of %zu KiB in memory: %s\n"
				"  Use a smaller -m, end your other recordings, or raise either limit.",
				opening->ring_size / KIB, describe_lock_limits(arena));
		/* When to wake the recorder depends on the size, and is fixed when an event is
		 * opened. */
		close_events(opening);
	}
	if (opening->ring_size < size_min(wanted, MIB))
		notify(opening->notices,
		       "recording with smaller rings of %zu KiB, which may lose samples: %s\n"
		       "  Raise either limit for larger ones.",
		       opening->ring_size / KIB, describe_lock_limits(arena));
	return true;
}

bool channels_open(struct channels *channels, struct event_list *list, struct sampling *sampling,
		   pid_t pid, const struct notices *notices, struct error *error)
{
	struct recording *events = list->recording;
	struct opening opening = { channels, list,    events, sampling,
				   pid,	     notices, error,  .tracker_ring_size = 256 * KIB };
	struct cpu_list cpus = host_online_cpus();

	*channels = (struct channels){ 0 };
	opening.ring_size = choose_ring_size(sampling, cpus.count);
	array_for_each (cpu, &cpus) {
		array_push(&channels->all, (struct channel){ .cpu = *cpu, .has_samples = true });
		array_push(&channels->all, (struct channel){ .cpu = *cpu });
	}
	if (sampling->stacks == STACKS_BPF_COPY)
		load_copier(&opening, *array_last(&cpus) + 1);
	array_free(&cpus);
	if (sampling->stacks == STACKS_KERNEL_COPY && !sampling->copy_size)
		sampling->copy_size =
			(uint32_t)size_min(opening.ring_size / 4, LARGEST_KERNEL_COPY);
	array_for_each (event, &events->events)
		sampling_configure(sampling, &(*event)->attr);
	if (!channels->copier)
		channels->most_bytes_copied = events->events.items[0]->attr.sample_stack_user;
	if (opening.ring_size < largest_sample(&opening))
		return fail(error,
			    "a ring of %zu KiB cannot hold a sample with %u bytes of stack\n"
			    "  Use a larger -m, or a smaller copy with --call-graph dwarf,SIZE.",
			    opening.ring_size / KIB, channels->most_bytes_copied);
	return open_with_largest_rings(&opening);
}

void channels_disable(const struct channels *channels)
{
	array_for_each (channel, &channels->all)
		array_for_each (fd, &channel->fds)
			ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool channels_count_lost(const struct channels *channels, const struct event *event, uint64_t *lost)
{
	*lost = 0;
	array_for_each (channel, &channels->all) {
		uint64_t count_and_lost[2];

		if (!channel->has_samples)
			continue;
		if (read(channel->fds.items[event->index], count_and_lost, sizeof count_and_lost) !=
		    sizeof count_and_lost)
			return false;
		*lost += count_and_lost[1];
	}
	return true;
}

void channels_close(struct channels *channels)
{
	close_events(&(struct opening){ .channels = channels });
	array_for_each (channel, &channels->all) {
		array_free(&channel->fds);
		array_free(&channel->assembly.pieces);
	}
	array_free(&channels->all);
	stack_copier_free(channels->copier);
	channels->copier = NULL;
}
