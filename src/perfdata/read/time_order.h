/* Puts records in time order.
 *
 * A recorder empties one CPU's ring after another, and ends each such round with a mark. A record
 * can be older than those of the round before its own, but not than those of the round before that.
 * So at each mark, all that is no newer than the previous round's newest record can go.
 * All zeroes is an empty queue. */
#pragma once

#include "base/array.h"
#include "perfdata/record.h"

#define NO_EVENT UINT32_MAX

struct queued_record {
	uint64_t time;
	uint64_t offset;
	const uint8_t *bytes;
	uint32_t event_index;
	uint32_t copied_size; /* 0 when `bytes` is the caller's */
};

struct time_order {
	ARRAY(struct queued_record) queue; /* those handed out, then those ready, then the rest */
	size_t handed_out, ready;
	size_t memory;
	bool is_unbounded;
	uint64_t newest, newest_of_previous_round;
	void *spent_copy;
};

/* Adds a record. Unless its bytes are `lasting`, they are copied. When the queue grows past its
 * bound, the older half becomes ready. */
void time_order_add(struct time_order *order, const struct record *record, uint64_t time,
		    bool lasting);
bool time_order_is_half_full(const struct time_order *order);
void time_order_end_round(struct time_order *order);
void time_order_release_all(struct time_order *order);
/* The oldest ready record, or NULL. It lasts until the next call. */
const struct queued_record *time_order_next(struct time_order *order);
void time_order_free(struct time_order *order);
