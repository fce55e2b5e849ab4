/* The events of this machine's CPU under its maker's names, which libpfm4 knows. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

enum vendor_result { VENDOR_FOUND, VENDOR_UNKNOWN, VENDOR_FAILED };

/* Sets the type and config words. For a known event that is badly put, it fills in the error. */
enum vendor_result vendor_events_find(const char *name, struct perf_event_attr *attr,
				      struct error *error);

/* Calls `take` with each, named EVENT or EVENT.MASK in lower case. */
void vendor_events_for_each(void (*take)(void *context, const char *pmu, const char *name,
					 const char *description),
			    void *context);

/* NULL, or else a sentence on why there are none. */
const char *vendor_events_absence(void);
