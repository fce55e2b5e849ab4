/* Defines the probes that -e has named, for as long as the list lasts. */
#pragma once

#include "capture/events/event_list.h"
#include "probe/target_binaries.h"

/* A USDT probe is looked for in the target's binaries. One with wildcards adds events. */
bool probe_events_define(struct event_list *list, const struct target *target, char *const *command,
			 const struct notices *notices, struct error *error);

struct usdt_listing {
	const char *name, *path;
};

struct usdt_listings {
	struct usdt_listing *items;
	size_t count, capacity;
};

/* Appends each name that matches, once for each binary, in the order of the names. */
void usdt_list(struct arena *arena, const struct text_list *paths, const char *pattern,
	       struct usdt_listings *listings);
