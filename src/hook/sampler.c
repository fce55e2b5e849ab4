#include "hook/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum {
	NAP_MS = 50,
	MOST_NAPS = 600, /* after which the recorder is taken to be gone */
	POSTS_FOR_A_RING = HEAP_MAILBOXES / 4,
	MOST_CHARGED_US = 200, /* more is the recorder's one-off work, as on a new binary */
};

_Thread_local struct thread_state own_thread;

static const atomic_size_t before_start = 0, never = SIZE_MAX;
const atomic_size_t *sampler_interval = &before_start;

static struct heap_exchange *exchange; /* NULL unless this process is recorded */
static void (*forget_parents_blocks)(void);
static atomic_bool is_known; /* to the recorder, which has said whether it must wait */

static void stop(void)
{
	sampler_interval = &never;
}

/* In another namespace, its ids would be those of strangers. */
static bool shares_ids(const struct heap_exchange *with)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == with->pid_namespace;
}

static void start_in_child(void)
{
	int saved = errno;

	forget_parents_blocks();
	own_thread.random = 0;
	is_known = false;
	if (!shares_ids(exchange))
		stop();
	errno = saved;
}

/* Recent glibc's header gives it a newer name, which musl and older containers lack. */
unsigned long long plain_strtoull(const char *text, char **end, int base) __asm__("strtoull");

static struct heap_exchange *open_exchange(const char *variable)
{
	char *path;
	uint64_t token = plain_strtoull(variable, &path, 16);
	int fd = *path ? open(path + 1, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
	struct stat status;

	if (fd < 0)
		return NULL;

	struct heap_exchange *opened =
		fstat(fd, &status) == 0 && status.st_size == sizeof *opened
			? mmap(NULL, sizeof *opened, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
			: MAP_FAILED;

	close(fd);
	if (opened != MAP_FAILED && opened->token == token && shares_ids(opened))
		return opened;
	if (opened != MAP_FAILED)
		munmap(opened, sizeof *opened);
	return NULL;
}

void sampler_start(void (*forget_blocks)(void))
{
	const char *variable = getenv(HEAP_VARIABLE);

	stop();
	if (!variable || !(exchange = open_exchange(variable)))
		return;
	forget_parents_blocks = forget_blocks;

	/* The first is glibc's. A call of the second would be bound to it, and musl refuse to load.
	 */
	void *at_fork = dlsym(RTLD_DEFAULT, "__register_atfork");

	at_fork = at_fork ? at_fork : dlsym(RTLD_DEFAULT, "pthread_atfork");
	((int (*)(void *, void *, void (*)(void), void *))at_fork)(NULL, NULL, start_in_child,
								   NULL);
	exchange->processes++;
	sampler_interval = &exchange->interval;
}

void sampler_count_own_malloc(void)
{
	if (exchange)
		exchange->processes_with_own_malloc++;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(exchange->clock, &now);
	return (uint64_t)now.tv_sec * 1000 * 1000 * 1000 + (uint64_t)now.tv_nsec;
}

static uint64_t next_random(void)
{
	if (!own_thread.random)
		own_thread.random = now_ns() ^ (uintptr_t)&own_thread << 16;

	uint64_t value = own_thread.random += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

size_t sampler_weigh_slowly(struct stratum *stratum, size_t size)
{
	size_t interval = *sampler_interval, weight = 0;

	if (own_thread.is_busy || !interval || !size)
		return 0;
	if (interval == SIZE_MAX) {
		stratum->until_pick = UINT32_MAX;
		return 0;
	}
	if (size >= interval)
		return size;
	while (size >= stratum->until_pick) {
		uint32_t pick = (uint32_t)(next_random() % interval) + 1;

		size -= stratum->until_pick;
		weight += stratum->length;
		*stratum = (struct stratum){ stratum->after_pick + pick, (uint32_t)interval - pick,
					     (uint32_t)interval };
	}
	stratum->until_pick -= (uint32_t)size;
	return weight;
}

static void ring(void)
{
	if (!atomic_exchange(&exchange->doorbell, 1))
		heap_wake(&exchange->doorbell);
}

/* Until the mailbox is in another state. Fails if the recorder has gone. */
static bool wait_for_change(atomic_uint *state, unsigned from)
{
	for (unsigned naps = 0; *state == from; naps++) {
		if (naps == MOST_NAPS ||
		    (naps && kill(exchange->recorder, 0) != 0 && errno == ESRCH))
			exchange->is_closed = true;
		if (exchange->is_closed)
			return false;
		ring();
		heap_wait(state, from, NAP_MS);
	}
	return true;
}

/* One whose process was killed while it had it is never empty again, so they are passed over. */
static bool take_mailbox(unsigned *mailbox)
{
	for (unsigned tries = 0; tries < 64 * HEAP_MAILBOXES && !exchange->is_closed; tries++) {
		unsigned state = MAILBOX_EMPTY;

		*mailbox = exchange->next_mailbox++ % HEAP_MAILBOXES;
		if (atomic_compare_exchange_strong(&exchange->states[*mailbox], &state,
						   MAILBOX_TAKEN))
			return true;
		if (state == MAILBOX_POSTED && !wait_for_change(&exchange->states[*mailbox], state))
			break;
	}
	return false;
}

static uint32_t take_block(size_t size)
{
	for (unsigned tries = 0; tries < HEAP_BLOCKS / 16; tries++) {
		uint32_t block = exchange->next_block++ % HEAP_BLOCKS;
		size_t unused = BLOCK_UNUSED;

		if (atomic_compare_exchange_strong(&exchange->kept[block], &unused,
						   BLOCK_FREED + size))
			return block;
	}
	exchange->untracked++;
	return HEAP_NO_BLOCK;
}

/* The kernel's random bytes are above the main stack, and a C library's record of a thread is above
 * that thread's. But a fiber may lie just under a small one, so the kernel copies there. */
static uint32_t copy_stack(const struct heap_request *request, uint8_t *to)
{
	uintptr_t sp = (uintptr_t)request->sp;
	size_t of_main = getauxval(AT_RANDOM) - sp,
	       of_thread = (size_t)request->thread_pointer - sp;
	const struct iovec here = { to, of_thread }, there = { (void *)sp, of_thread };

	if (!is_known || exchange->must_wait[request->pid % HEAP_PID_SLOTS])
		return 0;
	if (of_main <= HEAP_STACK_ROOM) {
		memcpy(to, (void *)sp, of_main);
		return (uint32_t)of_main;
	}
	return of_thread <= HEAP_STACK_ROOM && process_vm_readv(request->tid, &here, 1, &there, 1,
								0) == (ssize_t)of_thread
		       ? (uint32_t)of_thread
		       : 0;
}

/* The stack starts at its caller, which has saved all the registers that unwinding needs. */
__attribute__((noinline)) static bool post(struct heap_request *request)
{
	unsigned mailbox;

	request->sp = (uintptr_t)__builtin_dwarf_cfa();
	request->pc = (uintptr_t)__builtin_extract_return_addr(__builtin_return_address(0));
	if (!take_mailbox(&mailbox))
		return false;

	atomic_uint *state = &exchange->states[mailbox];

	request->copied = copy_stack(request, exchange->stacks[mailbox]);
	exchange->requests[mailbox] = *request;
	*state = MAILBOX_POSTED;
	if (request->copied) {
		if (mailbox % POSTS_FOR_A_RING == 0)
			ring();
		return true;
	}
	if (!wait_for_change(state, MAILBOX_POSTED))
		return false;
	*state = MAILBOX_EMPTY;
	is_known = true;
	return true;
}

uint32_t sampler_report(size_t size, size_t weight)
{
	int saved = errno;
	struct heap_request request = { .time = now_ns(),
					.fp = (uintptr_t)__builtin_frame_address(0),
					.thread_pointer = (uintptr_t)pthread_self(),
					.size = size,
					.weight = weight,
					.pid = getpid(),
					.tid = (int32_t)syscall(SYS_gettid),
					.block = take_block(size) };

	__builtin_unwind_init();
	own_thread.is_busy = true;
	if (!post(&request))
		stop();

	uint64_t stalled_us = (now_ns() - request.time) / 1000;

	exchange->stalled_us +=
		stalled_us < MOST_CHARGED_US ? (unsigned)stalled_us : MOST_CHARGED_US;
	own_thread.is_busy = false;
	errno = saved;
	return request.block;
}

void sampler_release(uint32_t block, size_t size)
{
	if (block == HEAP_NO_BLOCK)
		return;
	if (size == SIZE_MAX)
		atomic_store_explicit(&exchange->kept[block], BLOCK_FREED, memory_order_release);
	else
		exchange->kept[block] -= size;
}

void sampler_count_untracked(void)
{
	exchange->untracked++;
}
