/* Where a recorder's records go. */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"

/* It decides how soon records are handed over, and whether build ids are listed. */
enum sink_reader {
	READS_LATER,
	READS_STANDARD_OUTPUT, /* so the command's own must go elsewhere */
	READS_LIVE, /* in this process */
};

struct sink {
	void *context;
	enum sink_reader reader;
	/* `recording` describes the records, and outlasts `finish`. */
	bool (*open)(void *context, struct recording *recording, struct error *error);
	/* The recording is sure to take place, as its command has started. May be NULL. */
	bool (*start)(void *context, struct error *error);
	/* Takes whole records in time order, and leaves the buffer empty. */
	bool (*write)(void *context, struct buffer *records, struct error *error);
	/* No more will come, and the recording has all its features. May be NULL. */
	bool (*finish)(void *context, struct error *error);
	bool takes_traces; /* from the recorder's output, with the records */
	bool is_watched; /* it acts on what it gets, or on the time, so it wants records soon */
};
