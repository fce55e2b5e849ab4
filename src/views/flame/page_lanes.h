/* The timeline, as lanes.js reads it. */
#pragma once

#include "analysis/timeline/timeline.h"
#include "views/text/json.h"

void page_lanes_add(struct json *json, const struct timeline *timeline);
