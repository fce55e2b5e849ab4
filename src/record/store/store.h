/* Turns live records into stored ones: mappings get their build ids, stack copies become chains,
 * and the binaries that samples are in go to the build-id cache. */
#pragma once

#include "base/error.h"
#include "record/store/allocations.h"
#include "record/store/command_lines.h"
#include "record/store/waits.h"

struct store_settings {
	const char *buildid_dir; /* NULL to keep no copies */
	const uint64_t *max_stack; /* for each event; 0 for no limit */
	struct walk_hints *hints; /* may be NULL */
	bool lists_binaries; /* in the recording, which a feed's reader has no use for */
	bool takes_all_binaries; /* and not only those that samples are in */
	bool keeps_command_lines;
	bool stops_threads; /* for every sample */
	const struct event *off_cpu; /* as opened, or NULL */
	uint64_t shortest_kept_wait; /* see struct waits */
	struct heap_feed *heap_feed; /* or NULL */
	const struct event *heap; /* as opened, with that */
	struct deferral_rates deferral;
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

/* It lasts as long as the store, which gives it the samples and the records. */
struct waits *store_waits(struct store *store);

/* For samples that the kernel does not write. It lasts as long as the store. */
struct sample_store *store_samples(struct store *store);

/* For what was there before the first record. It lasts as long as the store. */
struct sideband *store_sideband(struct store *store);

/* Names a process that is about to exec. Samples can come before the kernel tells of that. */
void store_command(struct store *store, int32_t pid, const char *name);

/* Stores that of a process that is running, if they are kept. */
void store_command_line(struct store *store, int32_t pid);

/* Empties what the recording has for the end of a file: build ids, late names and times. */
void store_start_file(struct store *store);

/* Stores the threads and the mappings of processes as they are now, and whatever else later records
 * need. */
void store_repeat_state(struct store *store);

/* Stores each wait that is not over, up to the latest batch. The rest of it comes later. */
void store_split_waits(struct store *store);

/* For after the last record: stores the waits that are not over, and the last names. */
void store_end(struct store *store, uint64_t time);

/* It has opened the binaries while their processes ran. It lasts as long as the store. */
struct catalog *store_catalog(const struct store *store);

uint64_t store_stack_pointer(const struct store *store, const struct sample *sample);

/* `now` is on the clock of the records. Generated code may have changed since those before. */
void store_start_batch(struct store *store, uint64_t now);
/* Lets go of the processes and binaries that are done with. */
void store_end_batch(struct store *store);

/* How soon the next batch should come. */
enum store_haste { HASTE_NONE, HASTE_SOME, HASTE_GREAT };
enum store_haste store_haste(const struct store *store);
/* Whether a new mapping would be put aside now, so that it is no reason for a batch. */
bool store_defers_mappings(const struct store *store);
/* A young runtime may want it sooner. */
uint64_t store_patience_ns(const struct store *store);

struct store_totals store_totals(const struct store *store);

void store_tell_of_runtimes(const struct store *store, const struct notices *notices);

/* Waits until the cache has all binaries, and frees the store. Fails if it could not take them. */
bool store_finish(struct store *store, struct error *error);
