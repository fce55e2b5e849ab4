/* The BPF programs that run with a recording's events, and their ways into its rings. */
#pragma once

#include "capture/channels.h"
#include "capture/kernel_program.h"

/* Fill in the first three. */
struct companions {
	const struct event_list *list;
	const struct sampling *sampling;
	struct channels *channels;

	struct kernel_program *copier, *noter, *wakeups; /* NULL if not wanted, or not to be had */
	struct error why_no_copier; /* empty unless it was wanted */
	struct walk_hints *hints; /* for the copier; NULL if it takes none */
	uint32_t most_bytes_copied;
	int cpu_limit;
	uint64_t mark;
	struct id_list hooks, outlets;
};

void companions_load(struct companions *companions, const struct target *target,
		     const struct notices *notices);

/* Call for each event before it is opened, and then for each descriptor that it gets. */
void companions_mark(const struct companions *companions, struct event *event);
bool companions_join_event(const struct companions *companions, const struct event *event, int fd,
			   struct error *error);

/* Call once all events are open. */
bool companions_connect(struct companions *companions, struct error *error);

void companions_start(const struct companions *companions);
void companions_stop(const struct companions *companions);

bool companions_copy_stacks_of(const struct companions *companions, const struct event *event);
bool companions_note_memory_for(const struct companions *companions, const struct event *event);

/* Accepts all zeroes. */
void companions_close(struct companions *companions);
