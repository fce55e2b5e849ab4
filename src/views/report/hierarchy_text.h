/* `report --hierarchy`: a level for each sort key, whose rows add up those under them. */
#pragma once

#include "views/report/report_table.h"

#include <stdio.h>

/* The table is of one event, and has no children. */
void hierarchy_text_print(FILE *out, const struct report_table *table);
