/* What BPF programs write to the rings, beside the kernel's samples. All that is particular to one
 * stream is in its row of the table in side_streams.c. */
#pragma once

#include "capture/bpf/kernel_program.h"
#include "capture/sampling/channels.h"

/* Fill in `list`, `sampling` and `channels`. */
struct side_streams {
	const struct event_list *list;
	const struct sampling *sampling;
	struct channels *channels;

	struct kernel_program *programs[STREAM_COUNT]; /* NULL if not wanted, or not to be had */
	struct error why_no_stacks; /* empty unless they were wanted */
	struct walk_hints *hints; /* for the stacks' program; NULL if it takes none */
	uint32_t most_bytes_copied;
	int cpu_limit;
	uint64_t mark;
	struct id_list hooks, outputs;
};

void side_streams_load(struct side_streams *streams, const struct target *target,
		       const struct notices *notices);

/* Call for each event before it is opened, and then for each descriptor that it gets. */
void side_streams_mark(const struct side_streams *streams, struct event *event);
bool side_streams_join_event(const struct side_streams *streams, const struct event *event, int fd,
			     struct error *error);

/* Call once all events are open. */
bool side_streams_connect(struct side_streams *streams, struct error *error);

void side_streams_start(const struct side_streams *streams);
void side_streams_stop(const struct side_streams *streams);

/* Whether that stream has something for the event's samples. */
bool side_stream_serves(const struct side_streams *streams, enum side_stream stream,
			const struct event *event);

/* Takes a record that is a piece of the next sample, and returns whether it was one. */
bool side_streams_take_piece(struct channel *channel, const struct record *record);
/* After a loss, the pieces so far may not belong to the next sample. */
void side_streams_drop_pieces(struct channel *channel);

/* Accepts all zeroes. */
void side_streams_close(struct side_streams *streams);
