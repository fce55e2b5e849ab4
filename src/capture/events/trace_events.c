#include "capture/events/trace_events.h"

#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

/* Boundaries each 16 KiB, and a time about each 300 ns. */
enum { USUAL_PERIOD = 3 };

enum auxtrace_type trace_type_of(const struct pmu_description *pmu)
{
	if (text_equals(pmu->name, "intel_pt"))
		return AUXTRACE_INTEL_PT;
	return text_equals(pmu->name, "intel_bts") ? AUXTRACE_INTEL_BTS : AUXTRACE_NONE;
}

static uint64_t read_number(struct arena *arena, const struct pmu_description *pmu,
			    const char *file, int base)
{
	return strtoull(file_read_text(arena, pmu->folder, file), NULL, base);
}

/* `allowed` has a bit for each. */
static int nearest_period(uint64_t allowed)
{
	const uint64_t shorter = allowed & ((2U << USUAL_PERIOD) - 1);

	return shorter ? 63 - __builtin_clzll(shorter) : allowed ? __builtin_ctzll(allowed) : 0;
}

static uint64_t bits_of(struct arena *arena, const struct pmu_description *pmu, const char *term)
{
	struct pmu_format format;

	return pmu_find_format(arena, pmu, term, &format) ? format.bits : 0;
}

const char *trace_usual_terms(struct arena *arena, const struct pmu_description *pmu)
{
	const char *terms = "tsc";

	if (trace_type_of(pmu) != AUXTRACE_INTEL_PT)
		return "";
	if (read_number(arena, pmu, "caps/mtc", 16))
		terms = arena_format(
			arena, "%s,mtc,mtc_period=%d", terms,
			nearest_period(read_number(arena, pmu, "caps/mtc_periods", 16)));
	if (read_number(arena, pmu, "caps/psb_cyc", 16))
		terms = arena_format(
			arena, "%s,psb_period=%d", terms,
			nearest_period(read_number(arena, pmu, "caps/psb_periods", 16)));
	return bits_of(arena, pmu, "pt") && bits_of(arena, pmu, "branch")
		       ? arena_format(arena, "%s,pt,branch", terms)
		       : terms;
}

bool trace_check_config(struct arena *arena, const struct pmu_description *pmu, uint64_t config,
			struct error *error)
{
	static const char *const terms[] = { "cyc_thresh", "mtc_period", "psb_period" };

	for (size_t i = 0; trace_type_of(pmu) == AUXTRACE_INTEL_PT && i < COUNT_OF(terms); i++) {
		const uint64_t bits = bits_of(arena, pmu, terms[i]);
		const uint64_t value = bits ? (config & bits) >> __builtin_ctzll(bits) : 0;
		const uint64_t allowed = read_number(arena, pmu,
						     i ? arena_format(arena, "caps/%ss", terms[i])
						       : "caps/cycle_thresholds",
						     16) |
					 1;
		const char *listed = "0";

		if (value < 64 && (allowed >> value & 1))
			continue;
		for (unsigned other = 1; other < 64; other++)
			listed = allowed >> other & 1 ? arena_format(arena, "%s, %u", listed, other)
						      : listed;
		return fail_here(error, "this CPU has no %s=%" PRIu64 "\n  It has %s.", terms[i],
				 value, listed);
	}
	return true;
}

struct auxtrace_info trace_describe(struct arena *arena, enum auxtrace_type type)
{
	struct auxtrace_info info = { .type = type };
	struct pmu_list pmus = { 0 };

	pmu_find(arena, type == AUXTRACE_INTEL_PT ? "intel_pt" : "intel_bts", &pmus);
	array_for_each (pmu, &pmus) {
		info.pmu_type = pmu->type;
		info.tsc_bit = bits_of(arena, pmu, "tsc");
		info.noretcomp_bit = bits_of(arena, pmu, "noretcomp");
		info.mtc_bit = bits_of(arena, pmu, "mtc");
		info.mtc_period_bits = bits_of(arena, pmu, "mtc_period");
		info.cyc_bit = bits_of(arena, pmu, "cyc");
		info.nominal_ratio = read_number(arena, pmu, "max_nonturbo_ratio", 10);
	}
	array_free(&pmus);
#if defined(__x86_64__) || defined(__i386__)
	unsigned denominator = 0, numerator = 0, unused;

	__get_cpuid(0x15, &denominator, &numerator, &unused, &unused);
	info.tsc_per_ctc[0] = numerator;
	info.tsc_per_ctc[1] = denominator;
#endif
	return info;
}
