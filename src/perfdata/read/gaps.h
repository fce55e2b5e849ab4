/* The times in which samples may be missing, because a ring was full. Two samples of a thread with
 * such a time between them need not have followed each other. All zeroes knows of none. */
#pragma once

#include "perfdata/read/reader.h"

struct gaps {
	ARRAY(struct time_span) spans; /* in order, and apart */
	bool is_complete; /* after gaps_read, so that nothing more is added */
};

/* Takes all of a recording's, in time order. Only plumb's own tell of a gap as it starts. */
void gaps_add_record(struct gaps *gaps, const struct record *record);

/* The kernel's tell of one when it is over, so this reads all of the recording in `fd` in advance.
 * That must not be a stream. What cannot be read is passed over. */
void gaps_read(struct gaps *gaps, int fd);

bool gaps_touch(const struct gaps *gaps, struct time_span span);

void gaps_free(struct gaps *gaps);
