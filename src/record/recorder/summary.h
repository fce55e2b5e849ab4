/* What `record` says when it is done. */
#pragma once

#include "record/store/store.h"

#include <stdio.h>

struct record_summary {
	const char *output;
	uint64_t bytes;
	struct store_totals totals;
	uint64_t lost_samples, lost_other_records;
	uint64_t dropped_hits, late_ticks;
	bool had_full_ring;
	bool has_stop_reasons; /* frame-pointer chains are classified only when they are read */
	uint32_t most_bytes_copied;
	const char *why_no_bpf; /* NULL unless it was wanted and could not be had */
	bool copy_was_limited; /* by the user */
};

void record_summary_print(FILE *out, const struct record_summary *summary);
