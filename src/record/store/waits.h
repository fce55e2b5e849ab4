/* Times how long threads are off the CPU: blocked, or waiting for one. The sample that a thread
 * leaves when it gives up its CPU is held until it is woken, and again until it runs.
 *
 * An ordinary user gets no such samples, but is told of each switch. There a thread's stack is read
 * while it is blocked, if it is for long enough. */
#pragma once

#include "perfdata/read/gaps.h"
#include "record/store/wait_sums.h"
#include "record/store/wakers.h"

/* Fill in the first six and `wakers`, and leave the rest as zeroes. */
struct waits {
	struct sample_store *samples;
	const struct event *opened; /* the off-CPU event */
	const struct event *off_cpu, *run_queue; /* as stored */
	const struct event *waker; /* or NULL */
	uint64_t shortest_kept; /* the others are added up */
	struct wakers wakers;

	bool has_started, takes_new_threads;
	uint64_t started_at, summed_at, clock_offset;
	ARRAY(struct wait) by_thread;
	struct map index_by_tid;
	struct id_list unseen; /* threads that have blocked since the last look */
	struct wait_sums sums;
	struct gaps gaps;
	uint64_t unsure; /* waits that were dropped, as a ring was full while they lasted */
};

static inline bool waits_need_looking_at(const struct waits *waits)
{
	return waits->opened && waits->opened->attr.exclude_kernel;
}

/* From that time on, each new thread waits for its first turn, if all are sure to be recorded. */
void waits_start(struct waits *waits, uint64_t time, bool takes_new_threads);
/* Stores those that are not over, as if they were. */
void waits_stop(struct waits *waits, uint64_t time);
/* The same, but they go on from that time. */
void waits_split(struct waits *waits, uint64_t time);
/* Between start and stop, begins the wait of a thread that was on no CPU just before `time`. */
void waits_add_thread(struct waits *waits, const struct waiting_thread *thread, uint64_t time);

void waits_add_sample(struct waits *waits, const struct sample *sample,
		      const struct record *record);
/* Takes all records that are not samples, before they are stored. */
void waits_add_record(struct waits *waits, const struct record *record,
		      const struct record_origin *origin);
/* And a fork again, afterwards. */
void waits_add_fork(struct waits *waits, const struct record *fork);
void waits_add_waking(struct waits *waits, const struct waking *waking);
void waits_add_wakeup(struct waits *waits, int32_t tid, uint64_t time);

/* `now` is about the time, on the clock of the records. */
void waits_end_batch(struct waits *waits, uint64_t now);

void waits_free(struct waits *waits);
