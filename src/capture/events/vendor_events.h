/* The events of this machine's CPU under its maker's names, which libpfm4 knows. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

enum vendor_result { VENDOR_FOUND, VENDOR_UNKNOWN, VENDOR_FAILED };

/* A hybrid Intel CPU has a table of events for its Atom cores, and one for the others. */
enum vendor_cores { VENDOR_ANY_CORES, VENDOR_ATOM_CORES, VENDOR_OTHER_CORES };

/* Sets the type and config words. For a known event that is badly put, it fills in the error. */
enum vendor_result vendor_events_find(const char *name, enum vendor_cores cores,
				      struct perf_event_attr *attr, struct error *error);

/* Calls `take` with each, named EVENT or EVENT.MASK in lower case. */
void vendor_events_for_each(void (*take)(void *context, const char *pmu, const char *name,
					 const char *description),
			    void *context);

/* NULL, or else a sentence on why there are none. */
const char *vendor_events_absence(void);
