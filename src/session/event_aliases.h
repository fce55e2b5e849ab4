/* Counts the samples of several events as those of one. All zeroes leaves each event as it is. */
#pragma once

#include "session/stage.h"

struct event_alias {
	uint32_t event;
	const char *name;
};

struct event_aliases {
	ARRAY(struct event_alias) by_event; /* may be shorter than the events */
	struct arena names;
};

/* One event on several kinds of core counts as one. */
void event_aliases_merge_kinds_of_core(struct event_aliases *aliases,
				       const struct recording *recording);

/* All that the recording has so far count as that one, which gets that name. */
void event_aliases_merge_all(struct event_aliases *aliases, const struct recording *recording,
			     struct event_alias alias);

struct stage event_aliases_stage(struct event_aliases *aliases);

void event_aliases_free(struct event_aliases *aliases);
