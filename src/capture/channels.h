/* The open events of one recording, and their rings.
 *
 * Each CPU has two channels: one for samples, and one for mappings and tasks, so that a flood of
 * samples cannot push those out. */
#pragma once

#include "capture/event_list.h"
#include "capture/ring.h"
#include "capture/sampling.h"
#include "capture/stack_assembly.h"
#include "capture/stack_copier.h"

#include <sys/types.h>

struct channel {
	int cpu;
	bool has_samples;
	/* One for each event, in order, then the copier's outlet. The first owns the ring. */
	ARRAY(int) fds;
	struct ring ring;
	uint64_t outlet_id; /* 0 when there is none */
	struct stack_assembly assembly;
};

struct channels {
	ARRAY(struct channel) all;
	struct stack_copier *copier;
	uint32_t most_bytes_copied; /* of a stack */
	struct error why_no_bpf; /* empty unless it was wanted and could not be had */
};

/* Opens the recording's events on a process that has yet to exec, and on all that it will start.
 * Changes the events, and `sampling`, to what the kernel allowed. Close them even if it fails. */
bool channels_open(struct channels *channels, struct event_list *events, struct sampling *sampling,
		   pid_t pid, const struct notices *notices, struct error *error);

void channels_disable(const struct channels *channels);

/* How many of an event's samples found their ring full. Fails on a kernel that does not count. */
bool channels_count_lost(const struct channels *channels, const struct event *event,
			 uint64_t *lost);

void channels_close(struct channels *channels);
