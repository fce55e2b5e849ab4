/* The records of one file or pipe, in the order stored, with those that were compressed. */
#pragma once

#include "perfdata/compression.h"
#include "perfdata/read/input.h"
#include "perfdata/record.h"

enum read_result { READ_FAILED, READ_END, READ_ONE };

enum source_end {
	ENDS_AS_STATED, /* with a whole record, or it is malformed */
	ENDS_ANYWHERE, /* it may have been cut */
	ENDS_IN_ANYTHING, /* and what follows its records may look like a malformed one */
};

struct source {
	struct input input;
	bool swapped;
	bool keeps_traces; /* of a stream, in `trailer` */
	enum source_end end;

	uint64_t offset; /* of the latest record in the input itself */
	bool is_unpacked; /* the latest record was inside a compressed one */
	bool has_ended, has_bytes_left_over;
	/* The start of what followed the latest record without being counted in its size. */
	struct buffer trailer;
	uint64_t trailer_size;
	struct auxtrace_buffer trace; /* if that is one; with bytes only in a mapped file */
	uint64_t latest_time; /* for the caller */

	struct decompressor *decompressor;
};

/* A compressed record comes ahead of those in it. An error does not name the recording. */
enum read_result source_next(struct source *source, struct record *record, struct error *error);

/* Whether the latest record stays where it is until the source is closed. Else it lasts until the
 * next call. */
static inline bool source_record_lasts(const struct source *source)
{
	return source->input.mapped && !source->is_unpacked;
}

void source_close(struct source *source);
