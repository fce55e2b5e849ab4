#include "capture/events/generic_events.h"

#include "perfdata/event_names.h"

#include <strings.h>

const char *const tool_event_names[] = { NULL, "duration_time", "user_time", "system_time" };

enum {
	LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/* The spellings of each part of a cache event's name, indexed by the kernel's numbers. */
static const char *const caches[] = {
	"L1-dcache l1-d l1d L1-data",
	"L1-icache l1-i l1i L1-instruction",
	"LLC L2",
	"dTLB d-tlb Data-TLB",
	"iTLB i-tlb Instruction-TLB",
	"branch branches bpu btb bpc",
	"node",
};
static const char *const uses[] = { "load loads read", "store stores write",
				    "prefetch prefetches speculative-read speculative-load" };
static const char *const results[] = { "refs Reference ops access", "misses miss" };

static bool makes_sense(uint64_t cache, uint64_t use)
{
	unsigned possible = cache == PERF_COUNT_HW_CACHE_L1I ? LOADS | PREFETCHES
			    : cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU
				    ? LOADS
				    : LOADS | STORES | PREFETCHES;

	return possible >> use & 1;
}

/* Steps over one of the spellings and any dash after it. Returns its index, or -1. */
static int take_part(const char **name, const char *const *parts, size_t count)
{
	for (size_t index = 0; index < count; index++) {
		for (const char *word = parts[index]; *word; word += *word == ' ') {
			size_t length = strcspn(word, " ");
			bool starts_so = strncasecmp(*name, word, length) == 0;

			if (starts_so && (!(*name)[length] || (*name)[length] == '-')) {
				*name += length + ((*name)[length] && (*name)[length + 1]);
				return (int)index;
			}
			word += length;
		}
	}
	return -1;
}

static bool find_cache_config(const char *name, uint64_t *config)
{
	int cache = take_part(&name, caches, COUNT_OF(caches));
	int result = take_part(&name, results, COUNT_OF(results));
	int use = take_part(&name, uses, COUNT_OF(uses));

	if (result < 0)
		result = take_part(&name, results, COUNT_OF(results));
	if (use < 0)
		use = PERF_COUNT_HW_CACHE_OP_READ;
	if (cache < 0 || *name)
		return false;
	*config = (uint64_t)(cache | use << 8 | (result > 0) << 16);
	return makes_sense((uint64_t)cache, (uint64_t)use);
}

bool generic_event_next_cache(struct perf_event_attr *attr)
{
	uint64_t cache = attr->config & 0xff, use = attr->config >> 8 & 0xff;

	if (attr->type != PERF_TYPE_HW_CACHE) {
		attr->type = PERF_TYPE_HW_CACHE;
		return true;
	}
	if (!(attr->config >> 16)) {
		attr->config |= PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
		return true;
	}
	do {
		use = (use + 1) % COUNT_OF(uses);
		cache += !use;
	} while (!makes_sense(cache, use));
	attr->config = cache | use << 8;
	return cache < COUNT_OF(caches);
}

/* "r1a8" or "r0x1a8". */
static bool find_raw_config(const char *name, uint64_t *config)
{
	const char *digits = event_syntax_after(name, "r0x");

	if (!digits)
		digits = event_syntax_after(name, "r");

	size_t count = digits ? strspn(digits, "0123456789abcdefABCDEF") : 0;

	if (!count || count > 16 || digits[count])
		return false;
	*config = strtoull(digits, NULL, 16);
	return true;
}

static bool settle(struct event_draft *draft, const char *name, uint32_t type, uint64_t config)
{
	draft->name = name;
	draft->attr.type = type;
	draft->attr.config = config;
	return true;
}

bool generic_event_find(struct arena *arena, const char *name, struct event_draft *draft)
{
	uint64_t config;

	for (const struct generic_event *known = generic_events; known->name; known++) {
		if (strcasecmp(known->name, name) == 0)
			return settle(draft, known->name, known->type, known->config);
		if (known->alias && strcasecmp(known->alias, name) == 0)
			return settle(draft, known->alias, known->type, known->config);
	}
	for (size_t tool = TOOL_NONE + 1; tool < COUNT_OF(tool_event_names); tool++) {
		if (strcasecmp(tool_event_names[tool], name) != 0)
			continue;
		draft->terms.tool = (enum event_tool)tool;
		draft->terms.unit = "ns";
		return settle(draft, tool_event_names[tool], PERF_TYPE_SOFTWARE,
			      PERF_COUNT_SW_DUMMY);
	}
	if (find_cache_config(name, &config)) {
		const struct perf_event_attr attr = { .type = PERF_TYPE_HW_CACHE,
						      .config = config,
						      .exclude_guest = 1 };
		const char *usual = event_name_from_attr(arena, &attr);

		return settle(draft, strcasecmp(usual, name) == 0 ? usual : name, attr.type,
			      config);
	}
	return find_raw_config(name, &config) && settle(draft, name, PERF_TYPE_RAW, config);
}
