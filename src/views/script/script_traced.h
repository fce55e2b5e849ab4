/* What `script` prints of the samples that are made of a hardware trace. */
#pragma once

#include "views/script/script_frames.h"

void script_traced_add_flags(struct buffer *out, unsigned flags);

/* The function that a branch calls or leaves, indented by its depth. `width` is that of the column
 * so far. */
void script_traced_add_call(struct script_frames *printer, struct buffer *out,
			    const struct resolved_sample *resolved, size_t *width);

/* For an event of TYPE_SYNTHESIZED. */
void script_traced_add_payload(struct buffer *out, const struct sample *sample);

/* For --graph-function. Set `names`, and leave the rest as zeroes. */
struct call_filter {
	const struct interner *names;

	struct map depth_by_tid; /* 1 more than that of the call which is shown, or 0 */
};

bool call_filter_takes(struct call_filter *filter, struct session *session,
		       const struct resolved_sample *resolved);
