#include "capture/heap/heap_feed.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/sort.h"
#include "capture/heap/hook_file.h"
#include "capture/host/host.h"
#include "capture/host/tasks.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/random.h>

/* Each sample runs up a debt: the time that it took the program, and a charge for its room in the
 * file. Time pays that off, and while any is left the interval is longer. So a short run is sampled
 * closely, and a long one at a steady cost. */
enum {
	SHORTEST_INTERVAL = 512,
	LONGEST_INTERVAL = 1 << 30,
	CHARGE_NS = 10 * 1000,
	PAID_PERCENT = 5,
	DEBT_THAT_DOUBLES_NS = 25 * 1000 * 1000,
	/* The number of live samples then grows only with the logarithm of the bytes. */
	SAMPLES_OF_LIVE_BYTES = 8192,
};

struct heap_feed {
	struct heap_exchange *exchange;
	int fd;
	bool has_fixed_interval;
	clockid_t clock;
	uint64_t clock_offset;
	uint64_t debt_ns, paid_until;
};

static bool preload(const struct heap_feed *feed, struct error *error)
{
	const char *others = getenv("LD_PRELOAD");
	char *hook = hook_file_provide(error);

	if (!hook)
		return false;

	char *libraries = format_string("%s%s%s", hook, others ? ":" : "", others ? others : "");
	char *place = format_string("%" PRIx64 " /proc/%d/fd/%d", feed->exchange->token, getpid(),
				    feed->fd);

	setenv("LD_PRELOAD", libraries, true);
	setenv(HEAP_VARIABLE, place, true);
	free(hook);
	free(libraries);
	free(place);
	return true;
}

struct heap_feed *heap_feed_open(uint64_t interval, clockid_t clock, struct error *error)
{
	int fd = memfd_create("plumb-heap", MFD_CLOEXEC);
	struct heap_exchange *exchange =
		ftruncate(fd, sizeof *exchange) == 0
			? mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
			: MAP_FAILED;

	if (exchange == MAP_FAILED || getrandom(&exchange->token, sizeof exchange->token, 0) < 0) {
		error_set(error, "--heap cannot make memory to share: %s", strerror(errno));
		file_close(fd);
		return NULL;
	}

	struct heap_feed *feed = allocate_zeroed(1, sizeof *feed);

	*feed = (struct heap_feed){ exchange, fd, interval, clock,
				    .clock_offset = host_clock_offset(clock) };
	exchange->pid_namespace = tasks_own_namespace();
	exchange->recorder = getpid();
	exchange->clock = clock;
	exchange->interval = interval ? (size_t)interval : SHORTEST_INTERVAL;
	if (preload(feed, error))
		return feed;
	heap_feed_close(feed, NULL);
	return NULL;
}

void heap_feed_wait(struct heap_feed *feed, int timeout_ms)
{
	if (!feed->exchange->doorbell)
		heap_wait(&feed->exchange->doorbell, 0, timeout_ms);
	feed->exchange->doorbell = 0;
}

void heap_feed_take(struct heap_feed *feed, uint64_t until, heap_taker *take, void *context)
{
	struct heap_exchange *exchange = feed->exchange;
	uint64_t due[HEAP_MAILBOXES][2]; /* a time, and a mailbox */
	size_t count = 0;

	for (size_t i = 0; i < HEAP_MAILBOXES; i++) {
		if (exchange->states[i] != MAILBOX_POSTED)
			continue;

		uint64_t time = exchange->requests[i].time - feed->clock_offset;

		/* A process may have a clock of its own. */
		if (time > until && time > clock_ns(feed->clock) - feed->clock_offset)
			time = until;
		due[count][0] = time;
		due[count][1] = i;
		count += time <= until;
	}
	sort_by_leading_u64(due, count, sizeof *due);
	for (size_t i = 0; i < count; i++) {
		struct heap_request request = exchange->requests[due[i][1]];

		request.time = due[i][0];
		request.copied = (uint32_t)size_min(request.copied, HEAP_STACK_ROOM);
		exchange->must_wait[(uint32_t)request.pid % HEAP_PID_SLOTS] =
			take(context, &request, exchange->stacks[due[i][1]]);
		exchange->states[due[i][1]] = request.copied ? MAILBOX_EMPTY : MAILBOX_ANSWERED;
		/* With all of them full, a thread waits for one too. */
		if (!request.copied || count > HEAP_MAILBOXES / 2 || exchange->doorbell)
			heap_wake(&exchange->states[due[i][1]]);
	}
	feed->debt_ns += count * CHARGE_NS;
}

void heap_feed_set_rate(struct heap_feed *feed, uint64_t now, uint64_t live)
{
	uint64_t paid = feed->paid_until ? (now - feed->paid_until) * PAID_PERCENT / 100 : 0;

	feed->debt_ns += atomic_exchange(&feed->exchange->stalled_us, 0) * UINT64_C(1000);
	feed->debt_ns -= paid < feed->debt_ns ? paid : feed->debt_ns;
	feed->paid_until = now;

	double interval =
		fmax(SHORTEST_INTERVAL * exp2((double)feed->debt_ns / DEBT_THAT_DOUBLES_NS),
		     (double)live / SAMPLES_OF_LIVE_BYTES);

	if (!feed->has_fixed_interval)
		feed->exchange->interval = (size_t)fmin(interval, LONGEST_INTERVAL);
}

uint64_t heap_feed_bytes_left(const struct heap_feed *feed, uint32_t block)
{
	size_t kept = feed->exchange->kept[block];

	return kept > BLOCK_FREED ? kept - BLOCK_FREED : 0;
}

void heap_feed_drop_block(struct heap_feed *feed, uint32_t block)
{
	feed->exchange->kept[block] = BLOCK_UNUSED;
}

static void tell_what_was_missed(const struct heap_exchange *exchange,
				 const struct notices *notices)
{
	if (!exchange->processes)
		notify(notices,
		       "--heap saw nothing, as no process loaded its library\n"
		       "  Static, set-user-ID and pure Go programs do not, nor those of another word size.");
	if (exchange->processes_with_own_malloc)
		notify(notices,
		       "%u of %u processes have a malloc of their own, so only what that maps was seen\n"
		       "  Link the allocator as a shared library.",
		       exchange->processes_with_own_malloc, exchange->processes);
	if (exchange->untracked)
		notify(notices,
		       "%u sampled allocations could not be followed, and are missing from heap-live\n"
		       "  Use a longer interval, or plain --heap.",
		       exchange->untracked);
	if (exchange->is_closed)
		notify(notices, "the recorder was held up for so long that the processes went on "
				"without it, and their later allocations are missing");
}

void heap_feed_close(struct heap_feed *feed, const struct notices *notices)
{
	if (!feed)
		return;
	tell_what_was_missed(feed->exchange, notices);
	feed->exchange->is_closed = true;
	for (size_t i = 0; i < HEAP_MAILBOXES; i++)
		if (feed->exchange->states[i] == MAILBOX_POSTED)
			heap_wake(&feed->exchange->states[i]);
	munmap(feed->exchange, sizeof *feed->exchange);
	file_close(feed->fd);
	free(feed);
}
