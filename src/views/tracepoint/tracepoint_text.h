/* The fields of tracepoint samples, as their formats lay them out. They are worked out many at a
 * time, so the caller leaves gaps in its text and has them filled later. */
#pragma once

#include "session/session.h"

struct tracepoint_text *tracepoint_text_new(struct session *session);

/* Marks the end of `text` as the place for the sample's fields. */
void tracepoint_text_leave_gap(struct tracepoint_text *trace, const struct buffer *text,
			       const struct sample *sample);
/* How many bytes of samples are waiting. */
size_t tracepoint_text_backlog(const struct tracepoint_text *trace);
void tracepoint_text_fill_gaps(struct tracepoint_text *trace, struct buffer *text);
/* The same, but it keeps the text while other CPUs work on it, and gives earlier text in its place.
 * The last call must be to the function above, which gives all the rest. */
void tracepoint_text_fill_gaps_later(struct tracepoint_text *trace, struct buffer *text);

void tracepoint_text_free(struct tracepoint_text *trace);

/* A report's payload_printers, of which the second gives NAME=VALUE. As in perf, an event that is
 * no tracepoint has "N/A". */
void tracepoint_text_of_payloads(struct session *session, const struct interner *payloads,
				 struct buffer *texts);
void tracepoint_text_of_raw_payloads(struct session *session, const struct interner *payloads,
				     struct buffer *texts);
