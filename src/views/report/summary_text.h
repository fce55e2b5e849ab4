/* A summary, for people and for programs. */
#pragma once

#include "analysis/summary/summary.h"

/* One screen of that width. `name` is the recording's. */
void summary_text_add(struct buffer *out, const struct summary *summary, const char *name,
		      size_t width);

/* docs/views.md describes it. */
void summary_json_add(struct buffer *out, const struct summary *summary);
