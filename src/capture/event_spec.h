/* Events as users name them. */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"

/* Adds the events in a list such as "cycles:u,page-faults". Only what the name says is set. */
bool event_spec_parse(struct recording *recording, const char *list, struct error *error);

/* Whether the name says where to count, so that nothing else may be counted instead. */
bool event_spec_names_privilege(const struct event *event);
