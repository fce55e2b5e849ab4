#include "perfdata/event_names.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdbool.h>

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ 0 },
};

/* A generic event on one kind of core has that kind's PMU in the upper half of its config. */
static uint64_t generic_config(const struct perf_event_attr *attr)
{
	bool may_have_pmu = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return may_have_pmu ? attr->config & PERF_HW_EVENT_MASK : attr->config;
}

static const char *cache_event_name(struct arena *arena, uint64_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const uses[][2] = { { "loads", "load-misses" },
					       { "stores", "store-misses" },
					       { "prefetches", "prefetch-misses" } };
	uint64_t cache = config & 0xff, use = config >> 8 & 0xff, result = config >> 16;

	if (cache >= COUNT_OF(caches) || use >= COUNT_OF(uses) || result >= COUNT_OF(*uses))
		return NULL;
	return arena_format(arena, "%s-%s", caches[cache], uses[use][result]);
}

static const char *plain_name(struct arena *arena, const struct perf_event_attr *attr)
{
	uint64_t config = generic_config(attr);
	const char *cache =
		attr->type == PERF_TYPE_HW_CACHE ? cache_event_name(arena, config) : NULL;

	if (cache)
		return cache;
	for (const struct generic_event *known = generic_events; known->name; known++)
		if (known->type == attr->type && known->config == config)
			return known->name;
	if (attr->type == PERF_TYPE_RAW)
		return arena_format(arena, "raw 0x%" PRIx64, config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return arena_format(arena, "mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
				    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	return arena_format(arena, "type %u, config 0x%" PRIx64, attr->type, config);
}

/* The modifiers are those that perf would print for the attributes. */
const char *event_name_from_attr(struct arena *arena, const struct perf_event_attr *attr)
{
	bool has_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	bool has_sides =
		attr->exclude_host || attr->exclude_guest == (has_levels || attr->precise_ip);
	const char *modifiers = arena_format(
		arena, "%s%s%s%.*s%s%s", has_levels && !attr->exclude_kernel ? "k" : "",
		has_levels && !attr->exclude_user ? "u" : "",
		has_levels && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp",
		has_sides && !attr->exclude_host ? "H" : "",
		has_sides && !attr->exclude_guest ? "G" : "");

	return arena_format(arena, "%s%s%s", plain_name(arena, attr), *modifiers ? ":" : "",
			    modifiers);
}
