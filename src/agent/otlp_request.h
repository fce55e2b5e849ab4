/* OpenTelemetry's messages. */
#pragma once

#include "base/buffer.h"

#include <pprof.pb-c.h>

/* Appends the request that exports one of the agent's profiles. Each process is a resource. Fails
 * if the profile's numbers lead outside its tables. */
bool otlp_request_encode(const Pprof__Profile *profile, struct buffer *out);

/* How many of a request's profiles the answer says were refused. */
uint64_t otlp_count_rejected(const struct buffer *answer);
