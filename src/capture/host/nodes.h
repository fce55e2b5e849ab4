/* This machine's NUMA nodes, without which `perf c2c` refuses a recording. */
#pragma once

#include "perfdata/recording.h"

/* Also says which memory each has, if the recording's events have physical addresses. */
void nodes_describe(struct recording *recording);
