/* The memory that the recorder shares with the heap hook, which is loaded into each process of
 * `record --heap`. The recorder trusts nothing in it.
 *
 * The hook samples allocations by their bytes. For each that it picks it posts a request with a
 * copy of its stack, and goes on. Where a copy will not do, it waits until the recorder has read
 * the stack itself. A free is only a store to that block's entry in `kept`. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Its value is the token, a space, and the path of the exchange. */
#define HEAP_VARIABLE "PLUMB_HEAP"

enum {
	HEAP_MAILBOXES = 256,
	HEAP_STACK_ROOM = 64 << 10,
	HEAP_BLOCKS = 1 << 18,
	HEAP_PID_SLOTS = 4096,
	HEAP_NO_BLOCK = HEAP_BLOCKS,
	HEAP_CACHE_LINE = 64,
};

enum mailbox_state { MAILBOX_EMPTY, MAILBOX_TAKEN, MAILBOX_POSTED, MAILBOX_ANSWERED };

/* An entry of `kept` is one of these, or else BLOCK_FREED plus the bytes that are left. */
enum { BLOCK_UNUSED, BLOCK_FREED };

struct heap_request {
	uint64_t time, sp, pc, fp, thread_pointer;
	uint64_t size, weight; /* the bytes that it has, and that it stands for */
	int32_t pid, tid;
	uint32_t block;
	uint32_t copied; /* 0 if the thread waits */
};

struct heap_exchange {
	/* From the recorder. */
	uint64_t token; /* a path in /proc may lead to a stranger's file, once plumb has ended */
	uint64_t pid_namespace;
	int32_t recorder;
	clockid_t clock;
	atomic_size_t interval; /* about how many bytes go by between two samples */
	atomic_bool is_closed;
	atomic_bool must_wait[HEAP_PID_SLOTS];

	/* From the hooks. */
	_Alignas(HEAP_CACHE_LINE) atomic_uint doorbell;
	atomic_uint next_mailbox, next_block;
	atomic_uint stalled_us; /* since the recorder last looked */
	atomic_uint processes, processes_with_own_malloc, untracked;

	_Alignas(HEAP_CACHE_LINE) atomic_uint states[HEAP_MAILBOXES];
	struct heap_request requests[HEAP_MAILBOXES];
	atomic_size_t kept[HEAP_BLOCKS];
	uint8_t stacks[HEAP_MAILBOXES][HEAP_STACK_ROOM];
};

static inline void heap_wake(atomic_uint *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* For as long as it has that value, but no longer than that many milliseconds. */
static inline void heap_wait(atomic_uint *word, unsigned value, long milliseconds)
{
	const long timeout[2] = { 0, milliseconds * 1000 * 1000 };

	syscall(SYS_futex, word, FUTEX_WAIT, value, timeout, NULL, 0);
}
