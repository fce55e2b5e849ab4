/* Sampled accesses, counted by where they found their data. HITM is a line that another core had
 * changed. */
#pragma once

#include "perfdata/data_source.h"

enum access_count {
	COUNT_RECORDS,
	COUNT_LOCKED,
	COUNT_BLOCKED_BY_DATA,
	COUNT_BLOCKED_BY_ADDRESS,
	COUNT_LOADS,
	COUNT_LOADS_UNCACHED,
	COUNT_LOADS_IO,
	COUNT_LOADS_MISSED,
	COUNT_LOADS_NOWHERE,
	COUNT_FILL_BUFFER,
	COUNT_L1,
	COUNT_L2,
	COUNT_L3,
	COUNT_LOCAL_HITM,
	COUNT_REMOTE_HITM,
	COUNT_REMOTE_HIT,
	COUNT_LOCAL_RAM,
	COUNT_REMOTE_RAM,
	COUNT_EXCLUSIVE,
	COUNT_SHARED,
	COUNT_LOCAL_PEER,
	COUNT_REMOTE_PEER,
	COUNT_STORES,
	COUNT_STORES_UNCACHED,
	COUNT_STORES_NOWHERE,
	COUNT_STORES_L1,
	COUNT_STORES_MISSED,
	COUNT_STORES_UNKNOWN,
	COUNT_UNMAPPED,
	COUNT_NEITHER,
	ACCESS_COUNT_KINDS
};

struct access_counts {
	uint64_t of[ACCESS_COUNT_KINDS];
};

/* For one sample. */
struct access_counts access_counts_of(struct data_source source, bool has_address);

void access_counts_add(struct access_counts *sum, const struct access_counts *more);
