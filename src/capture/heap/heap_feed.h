/* The recorder's end of the heap exchange: it takes the hooks' requests, and sets their rate. */
#pragma once

#include "base/error.h"
#include "base/heap_exchange.h"

struct heap_feed;

/* Puts the hook in the environment, for the command that is forked next. `interval` is in bytes,
 * or 0 to keep the cost down by changing it. */
struct heap_feed *heap_feed_open(uint64_t interval, clockid_t clock, struct error *error);

/* Until a hook rings, or for that long. */
void heap_feed_wait(struct heap_feed *feed, int timeout_ms);

/* `stack` has the request's copy, if it has one. Returns whether that process must wait for its
 * later ones. */
typedef bool heap_taker(void *context, const struct heap_request *request, const uint8_t *stack);

/* Hands over those up to that time, in order, and with their times on the clock of the records. */
void heap_feed_take(struct heap_feed *feed, uint64_t until, heap_taker *take, void *context);

/* `live` is about how many bytes are. */
void heap_feed_set_rate(struct heap_feed *feed, uint64_t now, uint64_t live);

/* How many of a block's bytes have not been freed. */
uint64_t heap_feed_bytes_left(const struct heap_feed *feed, uint32_t block);
/* Lets its number be used again. */
void heap_feed_drop_block(struct heap_feed *feed, uint32_t block);

/* Lets the processes that are left go on alone, and tells of what was missed. Accepts NULL. */
void heap_feed_close(struct heap_feed *feed, const struct notices *notices);
