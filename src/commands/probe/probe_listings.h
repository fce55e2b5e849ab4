/* What `probe` shows of a binary, and of the probes that there are. */
#pragma once

#include "probe/probe_finder.h"

#include <stdio.h>

void probe_list_functions(FILE *out, struct probed_binary *binary, const char *filter);

bool probe_list_variables(FILE *out, struct probe_finder *finder, const char *point,
			  const char *filter, bool with_globals, struct error *error);

/* `source_folder` may be NULL. */
bool probe_list_lines(FILE *out, struct probed_binary *binary, const char *range,
		      const char *source_folder, struct error *error);

/* As GROUP:EVENT or EVENT. */
bool probe_name_matches(const char *filter, const char *name);

bool probe_list_lasting(FILE *out, const char *filter, struct error *error);
