/* A profile's stacks, merged from the root, with a root of their own for each context. Nodes are in
 * depth-first order, and entries in the order of their nodes. So what is under a node is a range of
 * both, and its weight is one subtraction. */
#pragma once

#include "analysis/profile/tally.h"

struct stack_entry {
	uint32_t node; /* where its stack ends */
	uint32_t source; /* in the tally */
	uint32_t leaf; /* the location of its samples */
};

struct stack_node {
	uint32_t parent;
	uint32_t frame; /* an index into the frame table; a root has a context instead */
	uint32_t end; /* the first node after all that is under it */
	uint32_t first_entry;
};

struct stack_tree {
	struct stack_node *nodes; /* and one more, which ends the entries */
	uint32_t node_count;
	uint32_t *repeats; /* by node, see recursion.h; NULL unless that is folded */
	ARRAY(struct stack_entry) entries;
	struct weight *weights_before; /* by entry, and one more */
};

/* For one that has only its entries, in any order, which are at nodes of `tree`. Frees that. */
void stack_tree_finish(struct stack_tree *stacks, struct prefix_tree *tree,
		       const struct tally *tally, bool folds_recursion);

struct entry_range {
	uint32_t first, end;
};

static inline struct entry_range stack_tree_under(const struct stack_tree *stacks, uint32_t node)
{
	return (struct entry_range){ stacks->nodes[node].first_entry,
				     stacks->nodes[stacks->nodes[node].end].first_entry };
}

static inline struct weight weight_of_range(const struct weight *weights_before,
					    struct entry_range range)
{
	return weight_less(weights_before[range.end], weights_before[range.first]);
}

static inline struct weight stack_tree_weight(const struct stack_tree *stacks, uint32_t entry)
{
	return weight_of_range(stacks->weights_before, (struct entry_range){ entry, entry + 1 });
}

void stack_tree_free(struct stack_tree *stacks);
