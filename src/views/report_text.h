/* `report --stdio`, in perf's layout. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

struct report_layout {
	bool show_samples, show_period;
	bool quiet; /* rows only */
	const char *separator; /* between columns, which are then not padded; or NULL */
	const char *event_name; /* in place of the recorded one, or NULL */
	const char *time_ranges; /* as the user gave them, or NULL */
};

void report_text_print(FILE *out, const struct profile *profile, const struct session *session,
		       const struct report_layout *layout);
