/* Empties the channels' rings, in time order and without a queue.
 *
 * It reads the clock first, and takes only records that are older. Whatever one of those depends
 * on, such as the mapping that a sample is in, was then already in its ring. */
#pragma once

#include "capture/bpf/scheduler.h"
#include "capture/sampling/samplers.h"

/* What it is given lasts for the call. */
struct record_consumer {
	void *context;
	void (*take_sample)(void *context, const struct sample *sample,
			    const struct record *record);
	void (*take_record)(void *context, const struct record *record);
	void (*take_waking)(void *context, const struct waking *waking);
	void (*take_wakeup)(void *context, int32_t tid, uint64_t time);
	/* Records of mappings and tasks may be missing, from the latest record until that time. */
	void (*take_sideband_gap)(void *context, uint64_t until);
	/* Where the sample's thread had its user stack, or 0. */
	uint64_t (*stack_pointer_of)(void *context, const struct sample *sample);
};

struct collector_losses {
	uint64_t samples;
	uint64_t other_records; /* mappings, names, forks and exits */
	uint64_t dropped_hits; /* which other samples stand for */
	uint64_t late_ticks; /* which never came, as a clock's timer was held up */
	bool had_full_ring;
};

struct collector;

/* The samplers must outlast it. A wait also ends when `wake_fd` can be read. */
struct collector *collector_new(const struct samplers *samplers, struct record_consumer consumer,
				int wake_fd);

/* As it does at the start. */
void collector_wake_for_mappings(struct collector *collector, bool wakes);

/* It ends for `other_fd` too, which may be -1. Returns whether `wake_fd` can be read. */
bool collector_wait(struct collector *collector, int other_fd, int timeout_ms);

/* On the clock of the records. On CLOCK_OF_PERF it is the time of the latest. */
uint64_t collector_now(const struct collector *collector);

void collector_drain(struct collector *collector);

/* Stops the events, and takes all that is left. */
void collector_finish(struct collector *collector);
/* So far. */
struct collector_losses collector_losses(const struct collector *collector);

void collector_free(struct collector *collector);
