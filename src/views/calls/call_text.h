/* What `latency` prints. */
#pragma once

#include "analysis/calls/call_pairs.h"

#include <stdio.h>

/* Of the groups, it prints at most that many. */
void call_text_print(FILE *out, const struct call_pairs *pairs, uint64_t most_groups);
