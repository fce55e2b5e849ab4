/* Turns live records into stored ones: mappings get their build ids, stack copies become chains,
 * and the binaries that samples are in go to the build-id cache. */
#pragma once

#include "base/error.h"
#include "machine/walker.h"

struct store_settings {
	const char *buildid_dir; /* NULL to keep no copies */
	const uint64_t *max_stack; /* for each event; 0 for no limit */
};

struct store_totals {
	uint64_t samples;
	uint64_t stacks_by_stop[STOP_REASON_COUNT]; /* of those that were unwound */
};

struct store;

/* `recording` has the events as they will be stored, and gets the build ids and sample times.
 * Records are appended to `out`. All arguments must outlast the store. */
struct store *store_new(struct recording *recording, struct buffer *out,
			const struct store_settings *settings);

/* Takes records in time order, in the host's byte order. Their events are as they were opened, and
 * numbered like the recording's. */
void store_record(struct store *store, const struct record *record);
void store_sample(struct store *store, const struct sample *sample, const struct record *record);

/* For what was there before the first record. */
void store_mapping(struct store *store, const struct mapped_file *file);
void store_name(struct store *store, int32_t pid, int32_t tid, const char *name);
/* Names a process that is about to exec. Samples can come before the kernel tells of that. */
void store_command(struct store *store, int32_t pid, const char *name);

uint64_t store_stack_pointer(const struct store *store, const struct sample *sample);

const struct store_totals *store_totals(const struct store *store);

/* Waits until the cache has all binaries, and frees the store. Fails if it could not take them. */
bool store_finish(struct store *store, struct error *error);
