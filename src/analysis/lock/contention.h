/* The waits for locks in a recording: the kernel's from lock:contention_begin and _end, and
 * futexes' from their system calls. */
#pragma once

#include "session/gaps_stage.h"
#include "session/session.h"

#define LOCK_BEGIN_EVENT "lock:contention_begin"
#define LOCK_END_EVENT "lock:contention_end"
#define FUTEX_ENTER_EVENT "syscalls:sys_enter_futex"
#define FUTEX_EXIT_EVENT "syscalls:sys_exit_futex"

#define FUTEX_TYPE "futex"
#define CONDITION_TYPE "condition" /* any futex that is no lock */

#define NO_STACK MAP_ABSENT

struct lock {
	uint64_t address;
	const struct process *process; /* NULL for the kernel's */
	const char *comm; /* of that process */
	const char *name; /* or "" */
	uint64_t released_at;
	uint32_t released_by; /* a stack */
};

struct lock_totals {
	uint64_t contended, acquired; /* the second are those whose end was seen */
	uint64_t total, longest, shortest;
};

void lock_totals_add(struct lock_totals *sum, const struct lock_totals *more);

/* The waits that have all of this in common. It is compared as bytes. */
struct contention_key {
	const struct thread *thread;
	const char *type;
	uint32_t lock;
	uint32_t stack, caller; /* the location that asked for the lock, or NO_STACK */
	uint32_t releaser; /* the stack of a futex's last release during the wait, or NO_STACK */
};

/* Set `session`, and leave the rest as zeroes. */
struct contention {
	struct session *session;
	size_t skipped_frames; /* of the kernel's, after its locking functions */
	ARRAY(struct lock) locks;
	struct interner keys;
	ARRAY(struct lock_totals) totals; /* by key */
	struct interner stacks;
	bool has_kernel_locks, has_futexes;
	uint64_t unsure; /* waits that are left out, as samples were lost while they lasted */

	ARRAY(struct lock_format) formats; /* by event */
	struct map lock_by_address, waiter_by_thread;
	ARRAY(struct waiter) waiters;
	struct gaps gaps;
	struct arena names;
};

/* Reads the session to its end. */
bool contention_read(struct contention *contention, struct error *error);

static inline const struct contention_key *contention_key(const struct contention *contention,
							  size_t index)
{
	return contention->keys.values.items[index].bytes;
}

static inline struct stack contention_stack(const struct contention *contention, uint32_t id)
{
	const struct interned *stack = &contention->stacks.values.items[id];

	return (struct stack){ stack->bytes, stack->size / sizeof(uint32_t) };
}

/* Whether a type is the chosen one, or its variant for readers or writers. */
bool lock_type_matches(const char *type, const char *chosen);
bool lock_type_exists(const char *chosen);

void contention_free(struct contention *contention);
