/* A flame graph as one page, made of the files in page/ and the data. */
#pragma once

#include "analysis/doctor/finding.h"
#include "analysis/timeline/timeline.h"
#include "base/relay.h"
#include "views/flame/flame_heading.h"

/* The flame has been sorted. The timeline may be empty. */
void flame_page_write(struct relay *out, const struct flame *flame, const struct timeline *timeline,
		      const struct flame_heading *heading, const struct findings *findings);
