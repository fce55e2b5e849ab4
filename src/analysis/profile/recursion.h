#pragma once

#include "base/prefix_tree.h"

/* Makes a tree in which frames that repeat at once are there only once: a b a b a b c becomes
 * a b c. Each stack keeps all its functions, so no share changes. */
struct folded_tree {
	struct prefix_tree tree;
	uint32_t *places; /* by node of the tree that was folded */
	uint32_t
		*repeats; /* by node: how often it is in one stack at most, or 0 for no recursion */
};

/* `sorted` is in depth-first order. Its roots stand for no frames, and are not folded. */
struct folded_tree fold_recursion(const struct prefix_tree *sorted);
