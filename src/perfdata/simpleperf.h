/* What Android's simpleperf adds to perf.data. Other writers may give its numbers other meanings,
 * so a record or feature that does not have its form is skipped. */
#pragma once

#include "perfdata/record.h"

/* `pieces` holds what has come so far of a record that was split for being over 64 KiB. */
void simpleperf_decode_record(struct recording *recording, struct buffer *pieces,
			      const struct record *record);

void simpleperf_decode_feature(struct recording *recording, uint64_t feature,
			       struct cursor section);
