#include "capture/sampling/trace_rings.h"

#include "base/file.h"
#include "base/running_kernel.h"
#include "capture/events/trace_events.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Without privilege, all rings must fit in perf_event_mlock_kb. */
enum { PRIVILEGED_SIZE = 4 << 20, MODEST_SIZE = 128 << 10, NOTES_SIZE = 64 << 10 };

static size_t choose_size(const struct trace_choice *choice)
{
	size_t size = (size_t)getpagesize();

	if (choice->ring_size)
		return choice->ring_size;
	if (!choice->snapshot_size)
		return !geteuid() || kernel_setting("perf_event_paranoid", 2) < 0 ? PRIVILEGED_SIZE
										  : MODEST_SIZE;
	while (size < choice->snapshot_size)
		size *= 2;
	return size;
}

void trace_rings_prepare(struct trace_rings *rings, const struct trace_choice *choice,
			 const struct event_list *list)
{
	struct event *event = list->recording->events.items[choice->event->index];

	*rings = (struct trace_rings){ choice, list->terms.items[event->index].trace,
				       .size = choose_size(choice) };
	if (rings->type == AUXTRACE_INTEL_PT && !choice->takes_snapshots)
		event->attr.aux_watermark = (uint32_t)(rings->size / 4);
}

/* The kernel overwrites a ring that its reader cannot write to. */
static bool map(const struct trace_rings *rings, struct aux_ring *ring, int fd, struct error *error)
{
	const size_t notes_size = size_max(NOTES_SIZE, (size_t)getpagesize());
	void *bytes = MAP_FAILED;

	ring->channel = (struct channel){ ring->cpu, .has_samples = true,
					  .owner_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	if (ring_map(&ring->channel.ring, fd, notes_size)) {
		ring->control = ring->channel.ring.control;
		ring->control->aux_offset = (size_t)getpagesize() + notes_size;
		ring->control->aux_size = rings->size;
		bytes = mmap(NULL, rings->size,
			     PROT_READ | (rings->choice->takes_snapshots ? 0 : PROT_WRITE),
			     MAP_SHARED, fd, (off_t)ring->control->aux_offset);
	}
	ring->bytes = bytes == MAP_FAILED ? NULL : bytes;
	return ring->bytes ||
	       fail_here(
		       error,
		       "cannot map a ring of %zu KiB for the trace: %s\n  Use a smaller one, as in -m ,128K, or raise kernel.perf_event_mlock_kb.",
		       rings->size >> 10, strerror(errno));
}

bool trace_rings_connect(struct trace_rings *rings, int fd, int cpu, pid_t tid, struct error *error)
{
	array_for_each (ring, &rings->all)
		if (cpu >= 0 && ring->cpu == cpu) {
			array_push(&ring->fds, fd);
			return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring->fds.items) == 0 ||
			       fail(error, "cannot connect an event to the trace of CPU %d: %s",
				    cpu, strerror(errno));
		}
	array_push(&rings->all, (struct aux_ring){ cpu, .tid = cpu < 0 ? tid : -1 });
	array_push(&array_last(&rings->all)->fds, fd);
	return map(rings, array_last(&rings->all), fd, error);
}

void trace_rings_share_channels(struct trace_rings *rings, struct channels *channels)
{
	array_for_each (ring, &rings->all) {
		array_push(&channels->all, ring->channel);
		ring->channel = (struct channel){ .owner_fd = -1 };
	}
}

struct auxtrace_info trace_rings_describe(const struct trace_rings *rings, bool takes_all_tasks)
{
	const volatile struct perf_event_mmap_page *page = rings->all.items->control;
	struct arena arena = { 0 };
	struct auxtrace_info info = trace_describe(&arena, rings->type);

	for (uint32_t version = 1; version % 2 || version != page->lock;) {
		version = page->lock;
		info.tsc = (struct tsc_conversion){ page->time_shift, page->time_mult,
						    page->time_zero, page->cap_user_time_zero };
	}
	info.is_snapshot = rings->choice->takes_snapshots;
	info.is_per_cpu = !rings->choice->is_per_thread;
	if (info.is_per_cpu)
		info.switches = takes_all_tasks ? SWITCHES_OF_CPUS : SWITCHES_OF_TASKS;
	arena_free(&arena);
	return info;
}

static uint64_t read_tsc(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

static void switch_events(const struct aux_ring *ring, bool on)
{
	array_for_each (fd, &ring->fds)
		ioctl(*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* BTS leaves the bytes at the end of a ring unused that make no whole entry. */
static size_t used_size(const struct trace_rings *rings)
{
	return rings->type == AUXTRACE_INTEL_BTS ? rings->size - rings->size % BTS_ENTRY_SIZE
						 : rings->size;
}

/* The `size` bytes before `head`, which may go round the end. */
static void copy(const struct trace_rings *rings, const struct aux_ring *ring, uint64_t head,
		 size_t size, struct auxtrace_buffers *buffers)
{
	const size_t end = (size_t)(head % rings->size), later = size_min(size, end);
	const size_t start = rings->size - (size - later);
	struct buffer bytes = { 0 };

	if (start < used_size(rings))
		buffer_add(&bytes, ring->bytes + start, used_size(rings) - start);
	buffer_add(&bytes, ring->bytes + end - later, later);
	if (bytes.count)
		array_push(buffers, (struct auxtrace_buffer){ head - size, read_tsc(),
							      (uint32_t)(ring - rings->all.items),
							      ring->tid, ring->cpu, bytes.items,
							      bytes.count, .owns_bytes = true });
}

/* In a ring that is overwritten, the head does not count the rounds. But no trace has so many
 * zeroes. */
static bool has_gone_round(const struct trace_rings *rings, const struct aux_ring *ring)
{
	enum { LOOKED_AT = 4096 };
	const uint8_t *last = ring->bytes + rings->size - LOOKED_AT;

	return *last || memcmp(last, last + 1, LOOKED_AT - 1) != 0;
}

static unsigned long head_of(const struct aux_ring *ring)
{
	return __atomic_load_n(ring_position(&ring->control->aux_head), __ATOMIC_ACQUIRE);
}

static void take_snapshot(const struct trace_rings *rings, struct aux_ring *ring,
			  struct auxtrace_buffers *buffers)
{
	switch_events(ring, false);

	const size_t end = head_of(ring) % rings->size;
	size_t size = has_gone_round(rings, ring) ? rings->size : end;

	if (rings->choice->snapshot_size)
		size = size_min(size, rings->choice->snapshot_size);
	if (rings->type == AUXTRACE_INTEL_BTS)
		size -= (size <= end ? size : size - (rings->size - used_size(rings))) %
			BTS_ENTRY_SIZE;
	/* Each gets an offset of its own. */
	ring->tail += 2 * rings->size;
	copy(rings, ring, ring->tail + end, size, buffers);
	switch_events(ring, rings->is_on);
}

static void take_new(const struct trace_rings *rings, struct aux_ring *ring,
		     struct auxtrace_buffers *buffers)
{
	const uint64_t head = ring->tail + (head_of(ring) - (unsigned long)ring->tail);

	if (head == ring->tail)
		return;
	copy(rings, ring, head,
	     head - ring->tail < rings->size ? (size_t)(head - ring->tail) : rings->size, buffers);
	ring->tail = head;
	__atomic_store_n(ring_position(&ring->control->aux_tail), (unsigned long)head,
			 __ATOMIC_RELEASE);
	/* The kernel turns off an event that has found its ring full. */
	if (rings->is_on)
		switch_events(ring, true);
}

void trace_rings_read(struct trace_rings *rings, struct auxtrace_buffers *buffers)
{
	array_for_each (ring, &rings->all)
		(rings->choice->takes_snapshots ? take_snapshot : take_new)(rings, ring, buffers);
}

void trace_rings_close(struct trace_rings *rings)
{
	array_for_each (ring, &rings->all) {
		if (ring->bytes)
			munmap((void *)ring->bytes, rings->size);
		ring_unmap(&ring->channel.ring);
		file_close(ring->channel.owner_fd);
		array_free(&ring->fds);
	}
	array_free(&rings->all);
}
