/* Records that describe the recording and not the machine: all of a pipe's header, and the names
 * and marks that plumb writes ahead of the first sample. */
#pragma once

#include "perfdata/record.h"

/* Adds what a record that the kernel does not write says to `recording`, and ignores types that say
 * nothing about it. Fails if the record is malformed. */
bool metadata_decode(struct recording *recording, const struct record *record);

/* Whether the writer makes anew what a record that the kernel does not write says. */
bool metadata_is_rewritten(const struct record *record);

/* One record must hold all of an event's ids. */
bool metadata_fits_a_pipe(const struct recording *recording);
/* Appends the records that take the place of a file's tables in a pipe. */
void metadata_encode_pipe_header(const struct recording *recording, struct buffer *out);

/* Appends each event's name and plumb's mark, which a killed recorder would otherwise not leave. */
void metadata_encode_event_notes(const struct recording *recording, struct buffer *out);

/* For a file, in case it is never finished: copies of the features that its samples need. */
void metadata_encode_early_features(const struct recording *recording, struct buffer *out);

void metadata_encode_open_file(const struct recording *recording, struct buffer *out,
			       const struct open_file *file);

void metadata_encode_command(const struct recording *recording, struct buffer *out,
			     const struct process_command *command);

void metadata_encode_late_ticks(const struct recording *recording, struct buffer *out,
				uint64_t count);

/* A busy host makes a virtual machine's clock miss a tick here and there. */
static inline bool late_ticks_are_many(uint64_t late, uint64_t samples)
{
	return late >= 10 + samples / 100;
}
