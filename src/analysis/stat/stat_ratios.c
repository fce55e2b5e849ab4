#include "analysis/stat/stat_ratios.h"

#include "base/text.h"

struct kind {
	uint32_t type;
	uint64_t config;
};

#define HARDWARE(name)                                                                             \
	{                                                                                          \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name                                           \
	}
#define READS(cache, result)                                                                       \
	{                                                                                          \
		PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                                  \
					    PERF_COUNT_HW_CACHE_OP_READ << 8 |                     \
					    PERF_COUNT_HW_CACHE_RESULT_##result << 16              \
	}
#define MISSES(cache, unit)                                                                        \
	{                                                                                          \
		READS(cache, MISS), READS(cache, ACCESS), RATIO_PERCENT, unit                      \
	}

static const struct rule {
	struct kind part, whole;
	enum ratio_form form;
	const char *unit;
} rules[] = {
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), RATIO_COARSE, "insn per cycle" },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), RATIO_PERCENT,
	  "of all branches" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), RATIO_FINE_PERCENT,
	  "of all cache refs" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), RATIO_PERCENT,
	  "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), RATIO_PERCENT,
	  "backend cycles idle" },
	MISSES(L1D, "of all L1-dcache accesses"),
	MISSES(L1I, "of all L1-icache accesses"),
	MISSES(LL, "of all LL-cache accesses"),
	MISSES(DTLB, "of all dTLB cache accesses"),
	MISSES(ITLB, "of all iTLB cache accesses"),
};

static const struct kind cycles = HARDWARE(CPU_CYCLES), instructions = HARDWARE(INSTRUCTIONS),
			 frontend_stalls = HARDWARE(STALLED_CYCLES_FRONTEND),
			 backend_stalls = HARDWARE(STALLED_CYCLES_BACKEND);

/* On a machine with several kinds of core, the high half of the config names the PMU. */
static bool is_of_kind(const struct stat_event *event, struct kind kind)
{
	return event->attr->type == kind.type && (uint32_t)event->attr->config == kind.config;
}

static bool share_cgroup(const struct stat_event *a, const struct stat_event *b)
{
	return text_equals(a->cgroup ? a->cgroup : "", b->cgroup ? b->cgroup : "");
}

/* Instructions in user space say nothing about cycles in the kernel. */
static bool count_the_same_code(const struct stat_event *a, const struct stat_event *b)
{
	const struct perf_event_attr *x = a->attr, *y = b->attr;

	return x->exclude_user == y->exclude_user && x->exclude_kernel == y->exclude_kernel &&
	       x->exclude_hv == y->exclude_hv && x->exclude_host == y->exclude_host &&
	       x->exclude_idle == y->exclude_idle && x->config >> 32 == y->config >> 32 &&
	       share_cgroup(a, b);
}

/* The count that goes with the event, or 0. One from its own group ran at the same times, so the
 * nearest in the list wins. A clock, which NULL stands for, runs whatever it is told to exclude. */
static double partner(const struct stat_totals *totals, size_t row, size_t event,
		      const struct kind *kind)
{
	const struct stat_event *own = &totals->events[event];
	size_t nearest = SIZE_MAX;
	double found = 0;

	for (size_t i = 0; i < totals->event_count; i++) {
		const struct stat_event *other = &totals->events[i];
		double value = stat_totals_cell(totals, row, i)->value.mean;
		size_t distance = i < event ? event - i : i - event;
		bool fits = kind ? is_of_kind(other, *kind) && count_the_same_code(own, other)
				 : stat_event_is_clock(other) && share_cgroup(own, other);

		if (fits && value > 0 && distance < nearest) {
			nearest = distance;
			found = value;
		}
	}
	return found;
}

static struct ratio divide(double part, double whole, enum ratio_form form, const char *unit)
{
	bool is_percent = form == RATIO_PERCENT || form == RATIO_FINE_PERCENT;

	return whole > 0 ? (struct ratio){ unit, (is_percent ? 100 : 1) * part / whole, form }
			 : (struct ratio){ 0 };
}

static struct ratio rate(double value, double ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double whole = ns / 1e9;
	size_t step = 0;

	for (; step + 1 < COUNT_OF(units) && value > 1000 * whole; step++)
		whole *= 1000;
	return divide(value, whole, RATIO_FINE, units[step]);
}

static struct ratio first_ratio(const struct stat_totals *totals, size_t row, size_t event)
{
	const struct stat_event *own = &totals->events[event];
	const struct series *counted = &stat_totals_cell(totals, row, event)->value;

	if (counted->count == 0)
		return (struct ratio){ 0 };
	if (stat_event_is_clock(own))
		return divide(counted->mean, totals->elapsed.mean, RATIO_FINE, "CPUs utilized");
	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
		if (is_of_kind(own, rule->part))
			return divide(counted->mean, partner(totals, row, event, &rule->whole),
				      rule->form, rule->unit);

	double clock = partner(totals, row, event, NULL);

	if (is_of_kind(own, cycles))
		return divide(counted->mean, clock, RATIO_FINE, "GHz");
	return rate(counted->mean * stat_event_scale(own), clock);
}

/* Instructions have one: the stalled cycles for each. */
static struct ratio second_ratio(const struct stat_totals *totals, size_t row, size_t event)
{
	if (!is_of_kind(&totals->events[event], instructions))
		return (struct ratio){ 0 };

	double front = partner(totals, row, event, &frontend_stalls);
	double back = partner(totals, row, event, &backend_stalls);

	if (front + back == 0)
		return (struct ratio){ 0 };
	return divide(front > back ? front : back, stat_totals_cell(totals, row, event)->value.mean,
		      RATIO_COARSE, "stalled cycles per insn");
}

void stat_ratios_add(struct ratio_list *ratios, struct metrics *metrics,
		     const struct stat_totals *totals, size_t row, size_t event)
{
	const struct ratio own[] = { first_ratio(totals, row, event),
				     second_ratio(totals, row, event) };

	for (size_t i = 0; !metrics && i < COUNT_OF(own); i++)
		if (own[i].unit)
			array_push(ratios, own[i]);
	for (size_t i = 0; metrics && i < metrics->all.count; i++) {
		struct metric *metric = metrics->all.items[i];

		if (metric_is_shown_with(metrics, metric, event))
			array_push(
				ratios,
				(struct ratio){ metric->unit,
						metric_value(metrics, metric, totals, row, event),
						*metric->definition->scale_unit ? RATIO_OF_METRIC
										: RATIO_COARSE });
	}
}
