/* Turns a probe's arguments into what the kernel is to fetch at each of its sites. */
#pragma once

#include "probe/probe_finder.h"

/* Whether any names a variable, or a result whose type would help. */
bool probe_arguments_need_types(const struct probe_arguments *arguments);

/* Sets the `arguments` of each site. Without any, a USDT probe gets all of its own. */
bool probe_fetches_choose(const struct probe_finder *finder, const struct probe_point *point,
			  const struct probe_arguments *arguments, struct found_sites *found,
			  struct error *error);
