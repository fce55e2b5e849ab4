/* The stacks under a row of `report --stdio`, in perf's four styles. */
#pragma once

#include "analysis/profile/call_tree.h"
#include "base/buffer.h"

/* `tree` is the row's. */
/* With a width, it is drawn for a person and fits in that. With 0, it is as in perf. */
void tree_text_add(struct buffer *out, const struct profile *profile, const struct row *row,
		   const struct call_tree *tree, size_t width);

/* Appends a frame's label and how often it repeats, to the line that starts there in `out`. */
void tree_text_add_label(struct buffer *out, size_t line_start, size_t width,
			 const struct profile *profile, struct call_frame frame);
