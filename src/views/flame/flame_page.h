/* A flame graph as one page, made of the files in page/ and the data. */
#pragma once

#include "analysis/doctor/finding.h"
#include "analysis/flame/flame.h"
#include "analysis/timeline/timeline.h"

/* The flame has been sorted. The timeline may be empty. */
void flame_page_add(struct buffer *out, const struct flame *flame, const struct timeline *timeline,
		    const char *title, const struct findings *findings);
