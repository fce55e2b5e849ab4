/* Times how long threads are off the CPU: blocked, or waiting for one. The sample that a thread
 * leaves when it gives up its CPU is held until it is woken, and again until it runs. */
#pragma once

#include "perfdata/read/gaps.h"

struct wait {
	struct buffer record; /* the sample, as it will be stored; empty if there is none */
	enum stop_reason stop;
	uint64_t since;
	bool is_runnable;
	bool is_new; /* it has never run, and may not be among the recorded threads */
	bool thread_has_ended;
};

/* Set `take` and `context`, and leave the rest as zeroes. */
struct waits {
	void (*take)(void *context, const struct wait *wait, uint64_t end);
	void *context;

	ARRAY(struct wait) by_thread;
	struct map index_by_tid;
	struct gaps gaps;
	uint64_t unsure; /* waits that were dropped, as a ring was full while they lasted */
};

/* Returns the wait, whose record the caller fills in, or NULL if that thread has none. */
struct wait *waits_begin(struct waits *waits, const struct sample *sample);

/* Takes all records that are not samples. */
void waits_add_record(struct waits *waits, const struct record *record);
void waits_add_wakeup(struct waits *waits, int32_t tid, uint64_t time);

/* Ends those that are not over. */
void waits_end_all(struct waits *waits, uint64_t time);

void waits_free(struct waits *waits);
