/* What sysfs says about the units that count events. $SYSFS_PATH stands in for /sys. All text is
 * kept in the caller's arena. */
#pragma once

#include "base/error.h"
#include "capture/host/folder_names.h"
#include "capture/host/tasks.h"

#include <linux/perf_event.h>

struct pmu_description {
	const char *name, *folder;
	uint32_t type;
};

struct pmu_list {
	struct pmu_description *items;
	size_t count, capacity;
};

/* Appends the PMU of that name or else, as for "imc", "uncore_imc" and "uncore_imc_*", all that are
 * numbered instances of it. */
void pmu_find(struct arena *arena, const char *pattern, struct pmu_list *pmus);

/* Whether it is the CPU's own, for all its cores or for one kind. */
bool pmu_is_of_cores(struct arena *arena, const struct pmu_description *pmu);

/* Appends the CPUs that it is on, unless it is on all. */
void pmu_list_cpus(struct arena *arena, const struct pmu_description *pmu, struct id_list *cpus);

/* A term of a PMU's own: some bits in one of the attributes' config words. */
struct pmu_format {
	unsigned word;
	uint64_t bits;
};

void pmu_list_formats(struct arena *arena, const struct pmu_description *pmu,
		      struct name_list *names);
bool pmu_find_format(struct arena *arena, const struct pmu_description *pmu, const char *name,
		     struct pmu_format *format);
/* Fails if the value has too many bits. */
bool pmu_format_store(struct pmu_format format, uint64_t value, struct perf_event_attr *attr);

/* An event that a PMU has a name for. */
struct pmu_alias {
	const char *name, *terms;
	const char *unit; /* or NULL */
	double scale; /* or 0 */
};

void pmu_list_aliases(struct arena *arena, const struct pmu_description *pmu,
		      struct name_list *names);
bool pmu_find_alias(struct arena *arena, const struct pmu_description *pmu, const char *name,
		    struct pmu_alias *alias);
