/* The events of one recording, open on its target and writing to its channels. Beside them are
 * trackers, which report mappings, names, forks and exits. */
#pragma once

#include "capture/sampling/side_streams.h"
#include "capture/sampling/trace_rings.h"

struct open_event {
	int fd;
	uint32_t index; /* of the event, or that of a tracker */
};

/* Fill in `list`, `sampling`, `target`, `channels` and `notices`. */
struct samplers {
	struct event_list *list;
	struct sampling *sampling;
	const struct target *target;
	struct channels *channels;
	const struct notices *notices;

	ARRAY(struct open_event) open;
	struct id_list guards; /* from event_open_against_swapping */
	struct side_streams side_streams;
	struct trace_rings traces;
	uint32_t most_bytes_copied; /* of a stack */
	/* A thread that started during attaching may have inherited events, as well as its own.
	 * Those have ids from this one up. 0 if there are none. */
	uint64_t first_late_id;
};

/* `command` is the process of a TARGET_COMMAND, which has yet to exec. Changes the events, and the
 * sampling, to what the kernel allowed. Tracking starts at once, or at that exec. Close them even
 * if it fails. */
bool samplers_open(struct samplers *samplers, pid_t command, struct error *error);

/* Call before the command starts. Events that are to start off stay so. */
void samplers_start(const struct samplers *samplers);
/* Turns the events of that name on or off, or all for "". Fails if there is none. */
bool samplers_switch(const struct samplers *samplers, const char *name, bool on);
void samplers_stop(const struct samplers *samplers);

/* How many of an event's samples found their ring full. Fails on a kernel that does not count. */
bool samplers_count_lost(const struct samplers *samplers, const struct event *event,
			 uint64_t *lost);

/* The same for the trackers' records. It is 0 on a kernel that does not count. */
uint64_t samplers_count_lost_sideband(const struct samplers *samplers);

void samplers_close(struct samplers *samplers);
