#include "analysis/memory/access_counts.h"

static void count_load(uint64_t *of, struct data_source source, unsigned levels)
{
	const unsigned hits = levels & PERF_MEM_LVL_HIT ? levels : 0;
	const bool is_remote = source.is_remote && source.hops != PERF_MEM_HOPS_0;
	const bool is_in_remote_cache =
		(levels & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)) ||
		(is_remote && source.level_number != PERF_MEM_LVLNUM_RAM);
	const bool was_changed = source.snoop & PERF_MEM_SNOOP_HITM,
		   was_held = source.snoop & PERF_MEM_SNOOP_HIT,
		   is_of_peer = source.snoop & SNOOP_PEER;

	of[COUNT_LOADS_UNCACHED] = !!(hits & PERF_MEM_LVL_UNC);
	of[COUNT_LOADS_IO] = !!(hits & PERF_MEM_LVL_IO);
	of[COUNT_LOADS_MISSED] = !!(levels & PERF_MEM_LVL_MISS);
	of[COUNT_FILL_BUFFER] = !!(hits & PERF_MEM_LVL_LFB);
	of[COUNT_L1] = !!(hits & PERF_MEM_LVL_L1);
	if (hits & (PERF_MEM_LVL_L2 | PERF_MEM_LVL_L3)) {
		of[was_changed		    ? COUNT_LOCAL_HITM
		   : hits & PERF_MEM_LVL_L3 ? COUNT_L3
					    : COUNT_L2] = 1;
		of[COUNT_LOCAL_PEER] = is_of_peer;
	}
	of[COUNT_LOCAL_RAM] = !!(hits & PERF_MEM_LVL_LOC_RAM);
	of[COUNT_REMOTE_RAM] = (hits & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)) ||
			       (hits && is_remote && !is_in_remote_cache);
	of[was_held ? COUNT_SHARED : COUNT_EXCLUSIVE] = of[COUNT_LOCAL_RAM] + of[COUNT_REMOTE_RAM];
	if (!is_in_remote_cache)
		return;
	of[COUNT_REMOTE_HITM] = was_changed && !was_held;
	of[COUNT_REMOTE_PEER] = is_of_peer && !was_changed && !was_held;
	of[COUNT_REMOTE_HIT] = was_held || of[COUNT_REMOTE_PEER];
}

static void count_store(uint64_t *of, unsigned levels)
{
	of[COUNT_STORES_UNCACHED] = (levels & PERF_MEM_LVL_HIT) && (levels & PERF_MEM_LVL_UNC);
	of[COUNT_STORES_L1] = (levels & PERF_MEM_LVL_HIT) && (levels & PERF_MEM_LVL_L1);
	of[COUNT_STORES_MISSED] = (levels & PERF_MEM_LVL_MISS) && (levels & PERF_MEM_LVL_L1);
	of[COUNT_STORES_UNKNOWN] = levels & PERF_MEM_LVL_NA;
}

struct access_counts access_counts_of(struct data_source source, bool has_address)
{
	const bool loads = source.operation & PERF_MEM_OP_LOAD,
		   stores = !loads && (source.operation & PERF_MEM_OP_STORE);
	struct access_counts counts = { {
		[COUNT_RECORDS] = 1,
		[COUNT_LOCKED] = !!(source.lock & PERF_MEM_LOCK_LOCKED),
		[COUNT_BLOCKED_BY_DATA] = !!(source.blocks & PERF_MEM_BLK_DATA),
		[COUNT_BLOCKED_BY_ADDRESS] = !!(source.blocks & PERF_MEM_BLK_ADDR),
		[COUNT_LOADS] = loads,
		[COUNT_LOADS_NOWHERE] = loads && !has_address,
		[COUNT_STORES] = stores,
		[COUNT_STORES_NOWHERE] = stores && !has_address,
		[COUNT_NEITHER] = !loads && !stores,
	} };

	if (loads && has_address)
		count_load(counts.of, source, data_source_levels(source));
	else if (stores && has_address)
		count_store(counts.of, data_source_levels(source));
	return counts;
}

void access_counts_add(struct access_counts *sum, const struct access_counts *more)
{
	for (size_t i = 0; i < ACCESS_COUNT_KINDS; i++)
		sum->of[i] += more->of[i];
}
