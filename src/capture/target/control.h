/* When events are on: by the times of --delay, and by the commands of --control. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* All zeroes is for events that are on throughout. */
struct event_control {
	bool starts_off;
	ARRAY(uint64_t) switches_ms; /* the times at which they go on, off, on... */
	const char *channel; /* fd:CTL[,ACK] or fifo:CTL[,ACK]; or NULL */

	/* This file's own. */
	int fd, ack_fd;
	bool is_open;
	struct buffer input;
	uint64_t started_at;
	size_t switches_done;
	char argument[256];
};

enum control_command {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_EVLIST,
	CONTROL_SNAPSHOT,
	CONTROL_NOTHING, /* that only wants its answer */
};

struct control_request {
	enum control_command command;
	const char *argument; /* an event's name, or evlist's flag; or "" */
	bool was_sent; /* and did not come from the delay */
};

/* Takes MS, -1 or FROM-TO,FROM-TO... */
bool control_parse_delay(struct event_control *control, const char *text, struct error *error);

static inline bool control_may_turn_off(const struct event_control *control)
{
	return control->channel || control->switches_ms.count > 1;
}

/* A fifo's descriptors do not pass to a command, so call it at any time before control_start. */
bool control_open(struct event_control *control, struct error *error);

/* The delay counts from this call. */
void control_start(struct event_control *control);

/* What to wait on for commands, or -1. */
int control_fd(const struct event_control *control);

/* Nanoseconds until the next switch, or UINT64_MAX. */
uint64_t control_time_left(const struct event_control *control);

/* Never waits. Fails if nothing is due. A command that is unknown only gets a notice. */
bool control_next(struct event_control *control, struct control_request *request,
		  const struct notices *notices);

/* For once the request has been carried out. */
void control_acknowledge(const struct event_control *control,
			 const struct control_request *request);

void control_free(struct event_control *control);
