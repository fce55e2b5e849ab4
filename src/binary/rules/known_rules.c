#include "binary/rules/known_rules.h"

static uint16_t last_in_block(const struct known_rules *known)
{
	return (uint16_t)((1U << known->block_bits) - 1);
}

const struct unwind_rule *known_rules_find(const struct known_rules *known, uint64_t offset)
{
	uint64_t place = offset & last_in_block(known);
	uint32_t index = map_get(&known->newest_by_block, offset >> known->block_bits, 0);

	while (index != MAP_ABSENT) {
		const struct known_stretch *stretch = &known->stretches.items[index];

		if (stretch->first <= place && place <= stretch->last)
			return stretch->rule;
		index = stretch->next;
	}
	return NULL;
}

const struct unwind_rule *known_rules_add(struct known_rules *known, uint64_t offset,
					  struct rule_reach reach, const struct unwind_rule *rule)
{
	uint64_t last = last_in_block(known), place = offset & last;
	uint32_t id = intern(&known->distinct, rule, sizeof *rule);
	uint32_t *newest = map_slot(&known->newest_by_block, offset >> known->block_bits, 0);
	struct known_stretch stretch = {
		.rule = known->distinct.values.items[id].bytes,
		.next = *newest,
		.first = (uint16_t)(reach.below < place ? place - reach.below : 0),
		.last = (uint16_t)(reach.above < last - place ? place + reach.above : last),
	};

	*newest = (uint32_t)known->stretches.count;
	array_push(&known->stretches, stretch);
	return stretch.rule;
}

void known_rules_free(struct known_rules *known)
{
	interner_free(&known->distinct);
	map_free(&known->newest_by_block);
	array_free(&known->stretches);
}
