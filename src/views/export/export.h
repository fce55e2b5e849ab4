/* A recording in other tools' formats. Each passes on the whole file. */
#pragma once

#include "analysis/flame/stack_table.h"
#include "analysis/timeline/timeline.h"
#include "base/relay.h"

/* These take a table of one event. For export_firefox, it must keep its samples' times, and
 * the timeline's waits become markers. */
void export_folded(struct relay *out, struct stack_table *table, bool counts_periods);
void export_firefox(struct relay *out, struct stack_table *table, const struct timeline *timeline);

void export_perfetto(struct relay *out, const struct timeline *timeline);

/* The same format, for a session that makes timed samples of calls and returns. Reads it to its
 * end. */
bool export_calls(struct relay *out, struct session *session, struct error *error);

/* Fails if this build has no protobuf. */
bool export_pprof_is_available(struct error *error);
/* Not yet compressed. The table's locations have lines. */
void export_pprof(struct relay *out, struct stack_table *table);
