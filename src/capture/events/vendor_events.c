#include "capture/events/vendor_events.h"

#ifdef HAVE_LIBPFM
#include "base/shared_library.h"
#include "base/text.h"

#include <ctype.h>
#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>

/* pfmlib_perf_event.h has this, but also its own copy of the kernel's header. */
struct perf_encoding {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

// clang-format off
#define FUNCTIONS(X) \
	X(pfm_initialize) X(pfm_strerror) X(pfm_get_os_event_encoding) X(pfm_get_pmu_info) \
	X(pfm_get_event_info) X(pfm_get_event_attr_info) X(pfm_get_event_next)
// clang-format on

SHARED_LIBRARY(FUNCTIONS, "libpfm.so.4", "libpfm4");

const char *vendor_events_absence(void)
{
	struct error error;

	return shared_library_load(&library, &error) ? NULL
						     : "Vendors' names need the package libpfm4.";
}

/* The library does its work only once. */
static bool is_ready(void)
{
	return !vendor_events_absence() && calls.pfm_initialize() == PFM_SUCCESS;
}

/* libpfm4 also has names for the kernel's generic events and tracepoints. */
static bool describe_vendors_pmu(pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof *info };
	return calls.pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present &&
	       info->type != PFM_PMU_TYPE_OS_GENERIC;
}

/* Gracemont, Crestmont, Skymont and Darkmont. */
static bool is_of_atoms(const char *table)
{
	static const char *const endings[] = { "_grt", "_crt", "_cmt", "_skt", "_dkt" };
	const char *ending = strrchr(table, '_');

	return ending && text_is_among(ending, endings, COUNT_OF(endings));
}

/* TABLE::NAME, or NULL if those cores have no table or the name has another. The caller frees it.
 */
static char *name_in_table(const char *name, enum vendor_cores cores)
{
	const char *colons = strstr(name, "::");

	for (pfm_pmu_t pmu = PFM_PMU_NONE; cores != VENDOR_ANY_CORES && pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info;

		if (!describe_vendors_pmu(pmu, &info) || info.type != PFM_PMU_TYPE_CORE ||
		    text_equals(info.name, "ix86arch") ||
		    is_of_atoms(info.name) != (cores == VENDOR_ATOM_CORES))
			continue;
		if (!colons)
			return format_string("%s::%s", info.name, name);
		if (strncasecmp(name, info.name, (size_t)(colons - name)) == 0)
			return copy_string(name);
	}
	return cores == VENDOR_ANY_CORES ? copy_string(name) : NULL;
}

enum vendor_result vendor_events_find(const char *name, enum vendor_cores cores,
				      struct perf_event_attr *attr, struct error *error)
{
	struct perf_event_attr encoded = { .size = sizeof encoded };
	struct perf_encoding encoding = { .attr = &encoded, .size = sizeof encoding };

	if (!is_ready())
		return VENDOR_UNKNOWN;

	char *whole = name_in_table(name, cores);
	int result = whole ? calls.pfm_get_os_event_encoding(whole, PFM_PLM0 | PFM_PLM3,
							     PFM_OS_PERF_EVENT, &encoding)
			   : PFM_ERR_NOTFOUND;

	free(whole);
	if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL ||
	    (result == PFM_SUCCESS && encoded.type == PERF_TYPE_TRACEPOINT))
		return VENDOR_UNKNOWN;
	if (result != PFM_SUCCESS) {
		error_set(error, "cannot use the event '%s': %s", name, calls.pfm_strerror(result));
		return VENDOR_FAILED;
	}
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	attr->exclude_user = encoded.exclude_user;
	attr->exclude_kernel = encoded.exclude_kernel;
	return VENDOR_FOUND;
}

struct visitor {
	void (*take)(void *context, const char *pmu, const char *name, const char *description);
	void *context;
	const char *pmu;
};

static void visit(const struct visitor *visitor, const char *event, const char *mask,
		  const char *description)
{
	char *name = format_string("%s%s%s", event, *mask ? "." : "", mask);

	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	visitor->take(visitor->context, visitor->pmu, name, description ? description : "");
	free(name);
}

static void visit_masks(const struct visitor *visitor, int index)
{
	pfm_event_info_t event = { .size = sizeof event };
	bool has_masks = false;

	if (calls.pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };

		if (calls.pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK) {
			visit(visitor, event.name, mask.name, mask.desc);
			has_masks = true;
		}
	}
	if (!has_masks)
		visit(visitor, event.name, "", event.desc);
}

void vendor_events_for_each(void (*take)(void *context, const char *pmu, const char *name,
					 const char *description),
			    void *context)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; is_ready() && pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info;

		if (!describe_vendors_pmu(pmu, &info))
			continue;
		for (int index = info.first_event; index >= 0;
		     index = calls.pfm_get_event_next(index))
			visit_masks(&(struct visitor){ take, context, info.name }, index);
	}
}
#else
const char *vendor_events_absence(void)
{
	return "Vendors' names need a plumb that was built with libpfm4-dev.";
}

enum vendor_result vendor_events_find(const char *name, enum vendor_cores cores,
				      struct perf_event_attr *attr, struct error *error)
{
	(void)name;
	(void)cores;
	(void)attr;
	(void)error;
	return VENDOR_UNKNOWN;
}

void vendor_events_for_each(void (*take)(void *context, const char *pmu, const char *name,
					 const char *description),
			    void *context)
{
	(void)take;
	(void)context;
}
#endif
