/* The events that a user has asked for, with all that their names say. */
#pragma once

#include "base/error.h"
#include "capture/tasks.h"
#include "perfdata/recording.h"

/* What a name says that the attributes do not hold. Anything that it does not say is 0 or NULL. */
struct event_terms {
	const char *filter; /* a tracepoint's */
	bool names_privilege; /* it says where to count, so nothing else may be counted instead */
	bool reads_group; /* the modifier S: only the leader samples, and has every member's count
			   */
	uint64_t period, frequency;
	const char *call_graph; /* as --call-graph takes it, or "no" */
	uint64_t max_stack;
	struct id_list cpus; /* those that its PMU is on, if not all */
	const char *unit; /* of a count, once that is multiplied by `scale` */
	double scale;
};

/* Set `recording`, which gets the events and must outlast the list, and leave the rest as zeroes.
 */
struct event_list {
	struct recording *recording;
	const char *verb; /* for messages: "record" or "count" */
	ARRAY(struct event_terms) terms; /* numbered like the events */
};

/* Adds the events in one -e. Only what their names say is set in their attributes. */
bool event_list_add(struct event_list *list, const char *text, struct error *error);

void event_list_free(struct event_list *list);
