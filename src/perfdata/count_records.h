/* The records of `stat record`: who was counted, and then rounds of counts. */
#pragma once

#include "perfdata/count_table.h"
#include "perfdata/record.h"

/* All perfs number the first four alike, so only those are stored. */
enum count_grouping {
	COUNTS_BY_CPU,
	COUNTS_TOGETHER,
	COUNTS_BY_SOCKET,
	COUNTS_BY_DIE,
	COUNTS_BY_CORE,
	COUNTS_BY_THREAD
};

struct count_settings {
	enum count_grouping grouping;
	uint64_t interval_ms;
	bool scales;
};

/* The table's rows are all CPUs, or all threads. Fails if they are too many for a record. */
bool count_records_encode_start(struct buffer *out, const struct recording *recording,
				const struct count_table *table, struct count_settings settings);

/* `table` has all that has been counted so far, and `time` is from the start. */
void count_records_encode_round(struct buffer *out, const struct recording *recording,
				const struct count_table *table, uint64_t time, bool is_final);

/* All zeroes is one at the start of a recording. */
struct count_reader {
	struct count_settings settings;
	struct count_table table; /* all that has been counted so far */
	uint64_t time; /* of the latest round */
	bool is_final;

	ARRAY(struct count_owner) threads;
	struct map row_by_place;
};

enum count_news { COUNTS_GO_ON, COUNTS_END_ROUND, COUNTS_ARE_MALFORMED };

enum count_news count_reader_take(struct count_reader *reader, const struct recording *recording,
				  const struct record *record);

void count_reader_free(struct count_reader *reader);
