/* The stacks under a row of `report --stdio`, in perf's four styles. */
#pragma once

#include "analysis/profile/call_tree.h"
#include "base/buffer.h"

/* `tree` is the row's. */
void tree_text_add(struct buffer *out, const struct profile *profile, const struct row *row,
		   const struct call_tree *tree);
