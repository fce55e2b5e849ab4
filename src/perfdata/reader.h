/* Reads a recording in any form (file, pipe or folder, compressed or not, either byte order) and
 * hands out the kernel's records in time order. A reader belongs to one thread. */
#pragma once

#include "base/progress.h"
#include "perfdata/file_header.h"
#include "perfdata/sample.h"
#include "perfdata/source.h"

struct reader;

struct reader_totals {
	uint64_t records;
	uint64_t records_by_type[RECORD_TYPE_COUNT];
	uint64_t lost_records; /* in LOST records, which do not say what was lost */
	uint64_t lost_samples; /* in LOST_SAMPLES records */
	uint64_t trace_bytes; /* of hardware trace, which is skipped */
};

/* Takes over `fd`, and reads as far as the first sample, so that the recording's description is
 * known. `name` is for messages. A recording that is cut short gets one notice, at its end.
 * `name`, `notices` and `progress` must outlast the reader; the last two may be NULL. */
struct reader *reader_open(int fd, const char *name, const struct notices *notices,
			   struct progress *progress, struct error *error);

/* The record lasts until the next call. */
enum read_result reader_next(struct reader *reader, struct record *record, struct error *error);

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

/* Recent recorders sum up their LOST records in LOST_SAMPLES records, so the two do not add. */
static inline uint64_t reader_lost_samples(const struct reader_totals *totals)
{
	return totals->lost_samples ? totals->lost_samples : totals->lost_records;
}

void reader_close(struct reader *reader);
