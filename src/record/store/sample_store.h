/* Turns samples into stored ones, and counts them. A sample whose weight is not known yet is
 * unwound at once, and held until it is. */
#pragma once

#include "perfdata/wait_details.h"
#include "record/encode/sample_encoder.h"
#include "record/store/sideband.h"

struct store_totals {
	uint64_t samples;
	uint64_t stacks_by_stop[STOP_REASON_COUNT];
	/* The same by period. Each event's weights add up to the number of its samples. */
	double weight_by_stop[STOP_REASON_COUNT];
	uint64_t skipped_ticks; /* which other samples stand for */
	uint64_t unsure_waits; /* see struct waits */
};

struct held_sample {
	struct buffer record; /* empty if there is none */
	enum stop_reason stop;
};

/* Fill in the first six, and call sample_store_start. It must then stay where it is. */
struct sample_store {
	struct recording *recording;
	struct buffer *out;
	const uint64_t *max_stack; /* for each event; 0 for no limit */
	struct walker *walker;
	struct sideband *sideband;
	struct binary_list *binaries;

	struct sample_encoder encoder;
	bool knows_mappings; /* of the sample that is being stored */
	const struct made_sample *made; /* for that one, or NULL */
	struct buffer fields, chain, stack, notes;
	struct store_totals totals;
	struct event_totals *by_event;
};

void sample_store_start(struct sample_store *store);

void sample_store_add(struct sample_store *store, const struct sample *sample,
		      const struct record *record);

void sample_store_hold(struct sample_store *store, struct held_sample *held,
		       const struct sample *sample, const struct record *record);

/* A sample that the kernel did not write. */
struct made_sample {
	const struct event *opened; /* whose stacks are unwound */
	uint64_t time;
	int cpu;
	/* Without registers it has no user frames, and `stop` may say that it should. */
	const struct waiting_thread *thread;
	enum stop_reason stop;
	const struct separate_copy
		*stack; /* NULL to read it from the thread, which is not running */
	bool starts_in_hook; /* see struct sample_form */
};

void sample_store_make(struct sample_store *store, struct held_sample *held,
		       const struct made_sample *made);

struct sample_ending {
	const struct event
		*stored; /* it has the fields of the event that the sample was held for */
	uint64_t time, period;
	struct wait_details details; /* if it has a raw field */
};

/* Appends the completed record. */
void held_sample_complete(struct buffer *out, const struct held_sample *held,
			  const struct sample_ending *ending);

void sample_store_release(struct sample_store *store, const struct held_sample *held,
			  const struct sample_ending *ending);

/* Makes the recording's range of times take that one in. */
void sample_store_note_time(struct sample_store *store, uint64_t time);

struct store_totals sample_store_totals(const struct sample_store *store);

void sample_store_free(struct sample_store *store);
