/* The rings of one recording.
 *
 * Each CPU has two channels: one for samples, and one for mappings and tasks, so that a flood of
 * samples cannot push those out. A ring belongs to an idle event on plumb itself, so it outlasts
 * any thread whose events write to it. */
#pragma once

#include "capture/bpf/augmenter.h"
#include "capture/bpf/stack_assembly.h"
#include "capture/sampling/ring.h"
#include "capture/sampling/sampling.h"
#include "capture/target/target.h"

enum side_stream { STREAM_STACKS, STREAM_ARGUMENTS, STREAM_WAKEUPS, STREAM_COUNT };

/* A program writes through the second when the recorder should wake at once. */
enum stream_output { OUTPUT_USUAL, OUTPUT_URGENT, OUTPUT_COUNT };

struct channel {
	int cpu;
	bool has_samples;
	int owner_fd;
	struct ring ring;
	/* Of the events through which BPF writes here; 0 when there is none. */
	uint64_t stream_ids[STREAM_COUNT][OUTPUT_COUNT];
	struct stack_assembly assembly;
	struct augmented_assembly augmented;

	/* The collector's. */
	uint64_t latest_time; /* of the records that it has handed over */
	uint32_t dropped_hits; /* as its backlog had them when it last looked */
	bool has_lost; /* records, since that time */
	bool has_told_gap; /* in a tracker's ring, which the kernel has yet to */
};

struct channels {
	ARRAY(struct channel) all;
	size_t ring_size; /* of those for samples */
};

/* Takes the largest rings that it may. Close them even if it fails. */
bool channels_open(struct channels *channels, const struct sampling *sampling,
		   const struct target *target, const struct notices *notices, struct error *error);

/* Makes an event that is open on the channel's CPU write to its ring. */
bool channel_take_output(const struct channel *channel, int event_fd, struct error *error);

void channels_close(struct channels *channels);
