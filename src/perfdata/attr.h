#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#include <linux/perf_event.h>

/* Reads a perf_event_attr of any version and byte order that fills `stored`. Fields that it lacks
 * are zero, and fields that the host's struct lacks are dropped. */
struct perf_event_attr attr_decode(struct cursor stored);
void attr_encode(struct buffer *out, const struct perf_event_attr *attr);

/* How to record samples that have that PERF_SAMPLE_ bit, as a further line of a message; or "". */
const char *sample_field_advice(uint64_t field);
