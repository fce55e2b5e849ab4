/* `report --stdio`, in perf's layout. */
#pragma once

#include "views/report/report_table.h"

#include <stdio.h>

void report_text_print(FILE *out, const struct profile *profile, const struct session *session,
		       const struct report_layout *layout);
