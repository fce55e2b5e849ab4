/* Turns live records into stored ones: mappings get their build ids, stack copies become chains,
 * and the binaries that samples are in go to the build-id cache. */
#pragma once

#include "base/error.h"
#include "machine/walker.h"

struct store_settings {
	const char *buildid_dir; /* NULL to keep no copies */
	const uint64_t *max_stack; /* for each event; 0 for no limit */
	struct walk_hints *hints; /* may be NULL */
};

struct store_totals {
	uint64_t samples;
	uint64_t stacks_by_stop[STOP_REASON_COUNT];
	/* The same by period. Each event's weights add up to the number of its samples. */
	double weight_by_stop[STOP_REASON_COUNT];
	uint64_t skipped_ticks; /* which other samples stand for */
	uint64_t unsure_waits; /* see struct waits */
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

/* Starts the wait of a thread that was blocked already. `opened` is the off-CPU event. */
void store_blocked_thread(struct store *store, const struct event *opened,
			  const struct record_origin *origin, uint64_t pc,
			  const struct memory_span *stack);
/* For after the last record: stores the waits that are not over. */
void store_end_waits(struct store *store, uint64_t time);

/* It has opened the binaries while their processes ran. It lasts as long as the store. */
struct catalog *store_catalog(const struct store *store);

uint64_t store_stack_pointer(const struct store *store, const struct sample *sample);

/* Generated code may have changed since the records before. */
void store_start_batch(struct store *store);

struct store_totals store_totals(const struct store *store);

/* Waits until the cache has all binaries, and frees the store. Fails if it could not take them. */
bool store_finish(struct store *store, struct error *error);
