/* Why the kernel refused an event, and what to do about it. */
#pragma once

#include "capture/events/event_open.h"

#include <errno.h>

static inline bool refusal_forbids(int cause)
{
	return cause == EACCES || cause == EPERM;
}

static inline bool refusal_means_missing(int cause)
{
	return cause == ENOENT || cause == ENODEV || cause == ENXIO || cause == EOPNOTSUPP;
}

struct refusal {
	const char *verb;
	const struct event *event;
	const struct event_terms *terms;
	struct event_place place;
	int cause; /* an errno */
};

void refusal_explain(const struct refusal *refusal, struct error *error);
/* For an event that was opened, but whose filter was refused. */
void refusal_explain_filter(const struct refusal *refusal, struct error *error);
