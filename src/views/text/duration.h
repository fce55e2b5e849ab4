#pragma once

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

struct duration_text {
	char text[32];
};

/* With that many decimals, in the largest unit up to seconds of which there is one. */
static inline struct duration_text duration_text(uint64_t ns, int decimals)
{
	struct duration_text out;

	if (ns >= NS_PER_SECOND)
		snprintf(out.text, sizeof out.text, "%.*f s ", decimals, (double)ns / 1e9);
	else if (ns >= NS_PER_MS)
		snprintf(out.text, sizeof out.text, "%.*f ms", decimals, (double)ns / 1e6);
	else if (ns >= 1000)
		snprintf(out.text, sizeof out.text, "%.*f us", decimals, (double)ns / 1e3);
	else
		snprintf(out.text, sizeof out.text, "%" PRIu64 " ns", ns);
	return out;
}
