/* Pairs each thread's raw_syscalls:sys_enter and sys_exit samples. Give it all samples and all
 * other records, in time order. Where it cannot be sure of a pair, it hands over the two halves.
 *
 * A call that a signal interrupts is a pair with a result such as -ERESTARTSYS, and its restart is
 * another pair. */
#pragma once

#include "perfdata/read/gaps.h"
#include "syscalls/syscall.h"

struct syscall {
	int32_t pid, tid; /* at the entry, if there was one: exec can change a thread's id */
	int64_t number; /* likewise, since the exit of a sigreturn or an exec may state another */
	uint64_t entry_time, exit_time;
	uint64_t registers[SYSCALL_ARGUMENTS];
	int64_t result;
	uint32_t slot; /* a small number that no other pending call has, to index the caller's own
			* data
			*/
};

enum syscall_step {
	SYSCALL_UNRELATED, /* another event, or a sample that lacks the fields */
	SYSCALL_ENTERED,
	SYSCALL_RETURNED,
	/* An exit alone, with no slot: a child's from fork, or of a call whose entry was not seen.
	 */
	SYSCALL_RETURNED_UNPAIRED,
	/* The rest are entries that will have no exit. */
	SYSCALL_ENDED_WITH_THREAD, /* exit, exit_group, a fatal signal, or another thread's exec */
	SYSCALL_EXIT_MISSED,
	SYSCALL_STILL_RUNNING, /* at syscall_pairs_finish */
};

/* Gets each entry that will have no exit, as soon as that is known. It must not add to the pairs.
 */
typedef void syscall_abandoned(void *context, const struct syscall *call, enum syscall_step why);

struct syscall_pairs;

/* `recording` and `gaps`, which it adds to, must outlast the result. */
struct syscall_pairs *syscall_pairs_new(const struct recording *recording, struct gaps *gaps,
					syscall_abandoned *abandoned, void *context);

/* Unless the sample is unrelated, sets `call`, which lasts until something more is added. Each
 * entry comes back once: as SYSCALL_RETURNED, or as abandoned. */
enum syscall_step syscall_pairs_add_sample(struct syscall_pairs *pairs, const struct sample *sample,
					   const struct syscall **call);
void syscall_pairs_add_record(struct syscall_pairs *pairs, const struct record *record);

/* Abandons all that is pending, oldest first. */
void syscall_pairs_finish(struct syscall_pairs *pairs);

void syscall_pairs_free(struct syscall_pairs *pairs);

/* By the event's format, so it is neither in a recording without formats. */
enum syscall_half syscall_half_of(const struct recording *recording, const struct event *event);

/* Fails, and says why, unless the recording has every entry and every exit. */
bool syscall_pairs_check(const struct recording *recording, const char *name, struct error *error);
