/* `report --total-cycles`: the runs of code between branches, by the cycles that they took. */
#pragma once

#include "analysis/profile/tally.h"

#include <stdio.h>

/* The tally has timed its blocks, and the session has lines. It sorts the blocks. */
void block_table_print(FILE *out, struct tally *tally, struct session *session,
		       double percent_limit);
