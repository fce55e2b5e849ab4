#include "capture/sampling/channels.h"

#include "base/file.h"
#include "base/running_kernel.h"
#include "capture/events/event_open.h"
#include "capture/host/host.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

struct opening {
	struct channels *channels;
	const struct sampling *sampling;
	size_t tracker_ring_size;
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
	enum stack_method method = sampling_best_method(sampling);

	if (method == STACKS_NONE && !sampling->has_probes)
		return 512 * KIB;
	if (method <= STACKS_FRAME_POINTERS && !sampling->calls)
		return 2 * MIB;

	/* BPF holds the ticks of a clock to so much time, and with that to so many bytes. */
	bool is_held_down = method == STACKS_BPF_COPY && sampling->by_event.count == 1 &&
			    !sampling->has_probes && !sampling->period;

	return size_min(size_max(power_of_two_below(128 * MIB / cpus), 4 * MIB),
			is_held_down ? 8 * MIB : 16 * MIB);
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

/* A tracker wakes the recorder at once, to open a binary while its process is still there. */
static bool open_owner(const struct opening *opening, struct channel *channel, struct error *error)
{
	struct event owner = { .name = "mappings" };

	owner.attr = (struct perf_event_attr){
		.size = sizeof owner.attr,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.watermark = 1,
		.wakeup_watermark =
			channel->has_samples
				? (uint32_t)size_min(opening->channels->ring_size / 4, 4 * MIB)
				: 1,
	};
	attr_set_clock(&owner.attr, opening->sampling->clock); /* which all in a ring must share */
	channel->owner_fd = event_open(&owner.attr, 0, channel->cpu);
	if (channel->owner_fd < 0)
		event_explain_refusal(&owner, errno, error);
	return channel->owner_fd >= 0;
}

static void close_rings(struct channels *channels)
{
	array_for_each (channel, &channels->all) {
		ring_unmap(&channel->ring);
		file_close(channel->owner_fd);
		channel->owner_fd = -1;
	}
}

/* On failure, errno says why. */
static bool map_rings(const struct opening *opening)
{
	array_for_each (channel, &opening->channels->all)
		if (!ring_map(&channel->ring, channel->owner_fd,
			      channel->has_samples ? opening->channels->ring_size
						   : opening->tracker_ring_size))
			return false;
	return true;
}

/* Of the copies whose size was chosen. The others are made to fit the ring. */
static size_t largest_copy(const struct sampling *sampling)
{
	size_t largest = 0;

	array_for_each (stacks, &sampling->by_event)
		largest =
			size_max(largest, size_min(stacks->choice.copy_size, LARGEST_KERNEL_COPY));
	return largest;
}

static size_t smallest_ring(const struct sampling *sampling)
{
	return size_max(largest_copy(sampling) + 2 * KIB, (size_t)getpagesize());
}

/* Fails when they cannot be any smaller. */
static bool shrink_rings(struct opening *opening)
{
	size_t *size = &opening->channels->ring_size;
	bool can_shrink_samples =
		!opening->sampling->ring_size && *size / 2 >= smallest_ring(opening->sampling);

	if (opening->tracker_ring_size > (size_t)getpagesize() &&
	    (opening->tracker_ring_size * 4 > *size || !can_shrink_samples))
		opening->tracker_ring_size /= 2;
	else if (can_shrink_samples)
		*size /= 2;
	else
		return false;
	return true;
}

struct lock_limits {
	char text[128];
};

static struct lock_limits describe_lock_limits(void)
{
	struct lock_limits limits;
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	snprintf(limits.text, sizeof limits.text,
		 "kernel.perf_event_mlock_kb is %ld and ulimit -l is %llu",
		 kernel_setting("perf_event_mlock_kb", 0),
		 (unsigned long long)limit.rlim_cur / KIB);
	return limits;
}

static bool map_largest_rings(struct opening *opening, struct error *error)
{
	struct channels *channels = opening->channels;

	for (;;) {
		array_for_each (channel, &channels->all)
			if (!open_owner(opening, channel, error))
				return false;
		if (map_rings(opening))
			return true;
		if (errno != EPERM && errno != ENOMEM)
			return fail(error, "cannot map the kernel's rings: %s", strerror(errno));
		if (errno == ENOMEM && opening->sampling->ring_size)
			return fail(error,
				    "there is no memory for rings of %zu KiB\n  Use a smaller -m.",
				    channels->ring_size / KIB);
		if (!shrink_rings(opening))
			return fail(
				error,
				"cannot lock rings of %zu KiB in memory: %s\n"
				"  Use a smaller -m, end your other recordings, or raise either limit.",
				channels->ring_size / KIB, describe_lock_limits().text);
		/* When to wake the recorder depends on the size, and is fixed when an event is
		 * opened. */
		close_rings(channels);
	}
}

bool channels_open(struct channels *channels, const struct sampling *sampling,
		   const struct target *target, const struct notices *notices, struct error *error)
{
	struct opening opening = { channels, sampling,
				   target->kind == TARGET_COMMAND ? 256 * KIB : MIB };
	size_t wanted = choose_ring_size(sampling, target->cpus.count);
	struct id_list online = host_online_cpus();

	*channels = (struct channels){ .ring_size = wanted };
	array_for_each (cpu, &target->cpus)
		array_push(&channels->all,
			   (struct channel){ .cpu = *cpu, .has_samples = true, .owner_fd = -1 });
	/* What is sampled on one CPU may have been mapped on another. */
	array_for_each (cpu, &online)
		array_push(&channels->all, (struct channel){ .cpu = *cpu, .owner_fd = -1 });
	array_free(&online);
	if (wanted < smallest_ring(sampling))
		return fail(error,
			    "a ring of %zu KiB cannot hold a sample with %zu bytes of stack\n"
			    "  Use a larger -m, or a smaller copy with --call-graph dwarf,SIZE.",
			    wanted / KIB, largest_copy(sampling));
	if (!map_largest_rings(&opening, error))
		return false;
	if (channels->ring_size < size_min(wanted, MIB))
		notify(notices,
		       "recording with smaller rings of %zu KiB, which may lose samples: %s\n"
		       "  Raise either limit for larger ones.",
		       channels->ring_size / KIB, describe_lock_limits().text);
	return true;
}

bool channel_take_output(const struct channel *channel, int event_fd, struct error *error)
{
	return ioctl(event_fd, PERF_EVENT_IOC_SET_OUTPUT, channel->owner_fd) == 0 ||
	       fail(error, "cannot connect an event to the ring of CPU %d: %s", channel->cpu,
		    strerror(errno));
}

void channels_close(struct channels *channels)
{
	close_rings(channels);
	array_for_each (channel, &channels->all) {
		stack_assembly_free(&channel->assembly);
		array_free(&channel->augmented.args);
	}
	array_free(&channels->all);
}
