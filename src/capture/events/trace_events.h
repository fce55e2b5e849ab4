/* The events that write a hardware trace: intel_pt and intel_bts. */
#pragma once

#include "capture/host/pmu.h"
#include "perfdata/auxtrace.h"

/* AUXTRACE_NONE for any other PMU. */
enum auxtrace_type trace_type_of(const struct pmu_description *pmu);

/* What its events have unless they say otherwise: times, as far as the CPU has them. */
const char *trace_usual_terms(struct arena *arena, const struct pmu_description *pmu);

/* The kernel refuses a period that the CPU lacks without saying which. */
bool trace_check_config(struct arena *arena, const struct pmu_description *pmu, uint64_t config,
			struct error *error);

/* All that sysfs and the CPU say. */
struct auxtrace_info trace_describe(struct arena *arena, enum auxtrace_type type);
