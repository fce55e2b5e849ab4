#include "unwind/walk/rule_cache.h"

#include "base/memory.h"

#include <stdlib.h>

struct rule_cache *rule_cache_new(void)
{
	struct rule_cache *cache = allocated(aligned_alloc(CACHE_LINE, sizeof *cache));

	return memset(cache, 0, sizeof *cache);
}

void rule_cache_free(struct rule_cache *cache)
{
	if (!cache)
		return;
	for (size_t i = 0; i < TRAIL_COUNT; i++)
		free(cache->latest[i]);
	free(cache->spare);
	free(cache);
}

static struct simple_frame simplify(const struct unwind_rule *rule)
{
	struct simple_frame frame = { (int16_t)rule->cfa_offset, (int16_t)rule->return_offset,
				      (int16_t)rule->fp_offset, BASE_NOT_SIMPLE };
	bool says_all = !rule->planted && !rule->go_role && frame.cfa_offset == rule->cfa_offset &&
			frame.return_offset == rule->return_offset &&
			frame.fp_offset == rule->fp_offset;

	if (says_all && (rule->kind == RULE_FROM_SP || rule->kind == RULE_FROM_FP))
		frame.base = rule->kind == RULE_FROM_SP ? BASE_SP : BASE_FP;
	return frame;
}

const struct cached_rule *rule_cache_fill(struct cache_set *set, const struct address_space *space,
					  uint64_t address)
{
	const struct unwind_rule *rule = space->find_rule(space->context, address);

	set->older = set->newer;
	set->newer = (struct cached_rule){ address, space->version, rule, simplify(rule) };
	return &set->newer;
}
