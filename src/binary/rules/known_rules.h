/* The rules of one binary that have been worked out so far. All zeroes is empty. */
#pragma once

#include "base/interner.h"
#include "unwind/arch/rule.h"

/* How many bytes of code below and above an address have the same rule. */
struct rule_reach {
	uint64_t below, above;
};

struct known_stretch {
	const struct unwind_rule *rule;
	uint32_t next; /* in the same block, or MAP_ABSENT */
	uint16_t first, last; /* from the start of the block */
};

struct known_rules {
	unsigned block_bits; /* at most 16. A rule is not remembered beyond its block. */
	struct interner distinct; /* which are few */
	struct map newest_by_block;
	ARRAY(struct known_stretch) stretches;
};

/* NULL if it is not known. */
const struct unwind_rule *known_rules_find(const struct known_rules *known, uint64_t offset);

/* Returns a copy that lasts as long as `known`. */
const struct unwind_rule *known_rules_add(struct known_rules *known, uint64_t offset,
					  struct rule_reach reach, const struct unwind_rule *rule);

void known_rules_free(struct known_rules *known);
