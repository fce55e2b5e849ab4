/* perf's colours for shares, as a terminal's escapes. */
#pragma once

#define COLOUR_END "\033[m"

static inline const char *colour_of_share(double percent)
{
	return percent >= 5 ? "\033[31m" : percent > 0.5 ? "\033[32m" : "";
}
