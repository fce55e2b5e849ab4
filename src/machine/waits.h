/* Times how long threads are blocked. The sample that a thread leaves when it gives up its CPU is
 * held until it runs again. All zeroes holds none. */
#pragma once

#include "perfdata/gaps.h"

struct wait {
	struct buffer record; /* the sample, as it will be stored; empty if there is none */
	enum stop_reason stop;
	uint64_t since;
	bool thread_has_ended;
};

struct waits {
	ARRAY(struct wait) by_thread;
	struct map index_by_tid;
	struct gaps gaps;
	uint64_t unsure; /* waits that were dropped, as a ring was full while they lasted */
};

/* Returns the wait, whose record the caller fills in, or NULL if that thread has none. */
struct wait *waits_begin(struct waits *waits, const struct sample *sample);

/* Takes all records that are not samples. Returns the wait that this one ends, or NULL. The caller
 * empties its record. */
struct wait *waits_add_record(struct waits *waits, const struct record *record);

/* Whether it holds a wait that has lasted until now. */
bool waits_has_lasted(struct waits *waits, struct wait *wait, uint64_t now);

void waits_free(struct waits *waits);
