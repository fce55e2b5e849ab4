/* The table that ends `report -T`. */
#pragma once

#include "session/thread_totals.h"

#include <stdio.h>

/* Sorts the threads. A list has a line for each count, and a table one for each thread. */
void thread_table_print(FILE *out, struct thread_totals *totals, const struct recording *recording,
			bool as_list);
