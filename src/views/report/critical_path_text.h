#pragma once

#include "analysis/timeline/critical_path.h"

#include <stdio.h>

/* Threads and steps under `percent_limit` of the path are added up. */
void critical_path_print(FILE *out, const struct timeline *timeline, double percent_limit);
