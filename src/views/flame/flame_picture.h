/* A flame graph as a plain SVG picture, with its roots at the bottom. */
#pragma once

#include "views/flame/flame_heading.h"

/* The flame has been sorted, and has one event. */
void flame_picture_add(struct buffer *out, const struct flame *flame,
		       const struct flame_heading *heading);
