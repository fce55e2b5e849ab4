/* Reads a recording in any form (file, pipe or folder, compressed or not, either byte order) and
 * hands out the kernel's records in time order. A reader belongs to one thread. */
#pragma once

#include "base/progress.h"
#include "perfdata/read/file_header.h"
#include "perfdata/read/source.h"
#include "perfdata/sample.h"

struct reader;

struct reader_totals {
	uint64_t records;
	uint64_t records_by_type[RECORD_TYPE_COUNT];
	uint64_t lost_records; /* in LOST records, which do not say what was lost */
	uint64_t lost_samples; /* in LOST_SAMPLES records */
};

/* What these point to must outlast the reader. All but the name may be NULL. */
struct reader_settings {
	const char *name; /* for messages */
	const struct notices *notices;
	struct progress *progress;
	/* For a rewriter: it also hands out the records that plumb has no use for, with no event.
	 */
	bool passes_all;
	bool passes_metadata; /* with that, also those that a writer would make anew */
	bool keeps_file_order;
	bool keeps_traces; /* for reader_take_traces */
};

/* Takes over `fd`, and reads as far as the first sample, so that the recording's description is
 * known. A recording that is cut short gets one notice, at its end. */
struct reader *reader_open(int fd, const struct reader_settings *settings, struct error *error);

/* A recording that is being made. */
struct feed {
	struct recording *recording; /* gets what the records say of it */
	void *context;
	/* Gives the next records, maybe none: whole, in time order and in the host's byte order. */
	enum read_result (*refill)(void *context, struct cursor *records, struct error *error);
};

/* The feed's recording must outlast the reader. */
struct reader *reader_of_feed(struct feed feed);

/* The record lasts until the next call. */
enum read_result reader_next(struct reader *reader, struct record *record, struct error *error);

/* Reads to the end, and shows `look` each record that reader_next has yet to give. Those of a pipe
 * or a compressed file are then all in memory. `look` fails if a record is malformed. */
bool reader_preview(struct reader *reader, bool (*look)(void *context, const struct record *record),
		    void *context, struct error *error);

/* The buffers of hardware trace that were read since the last call. The caller frees them, before
 * it closes the reader. */
struct auxtrace_buffers reader_take_traces(struct reader *reader);

/* For a decoder, which adds the events that it makes. */
struct recording *reader_recording_to_extend(struct reader *reader);

/* Decodes the sample that reader_next has just given. If its user chain was deferred, this reads
 * ahead to it, and joins the two. */
bool reader_decode_sample(struct reader *reader, const struct record *record, struct sample *sample,
			  struct error *error);

/* Reports that a record from reader_next turned out to be malformed. */
void reader_reject(const struct reader *reader, const struct record *record, struct error *error);

/* In a pipe, these grow as it is read. */
const struct recording *reader_recording(const struct reader *reader);
const struct reader_totals *reader_totals(const struct reader *reader);
const struct file_layout *reader_layout(const struct reader *reader);

uint64_t reader_lost_samples(const struct reader *reader);
/* Of mappings and tasks. Only plumb counts those apart from samples. */
uint64_t reader_lost_sideband(const struct reader *reader);

void reader_close(struct reader *reader);
