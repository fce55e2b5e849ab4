/* The table that ends `report -T`. */
#pragma once

#include "session/thread_totals.h"

#include <stdio.h>

/* Sorts the threads. */
void thread_table_print(FILE *out, struct thread_totals *totals, const struct recording *recording);
