/* Tracing data: the kernel's descriptions of the tracepoints in a recording. */
#pragma once

#include "perfdata/recording.h"

/* Names the tracepoints that were stored without names, as far as `data` can be read. */
void tracing_data_name_events(struct recording *recording, struct cursor data);
