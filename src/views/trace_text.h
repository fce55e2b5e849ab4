/* The fields of tracepoint samples, as their formats lay them out. They are worked out many at a
 * time, so the caller leaves gaps in its text and has them filled later. */
#pragma once

#include "machine/session.h"

struct trace_text *trace_text_new(struct session *session);

/* Marks the end of `text` as the place for the sample's fields. */
void trace_text_leave_gap(struct trace_text *trace, const struct buffer *text,
			  const struct sample *sample);
/* How many bytes of samples are waiting. */
size_t trace_text_backlog(const struct trace_text *trace);
void trace_text_fill_gaps(struct trace_text *trace, struct buffer *text);

void trace_text_free(struct trace_text *trace);

/* A report's payload_printer. As in perf, an event that is no tracepoint has "N/A". */
void trace_text_of_payloads(struct session *session, const struct interner *payloads,
			    struct buffer *texts);
