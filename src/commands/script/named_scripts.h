/* perf's own scripts, as in `script report flamegraph`. plumb has commands in the place of some. */
#pragma once

#include "cli/options.h"

void named_scripts_list(void);

struct named_script_request {
	char **words; /* [record|report] NAME [ARGUMENTS] */
	const char *input; /* or NULL */
	bool all_cpus;
};

/* Returns the exit status. */
int named_script_run(struct named_script_request request, const struct global_options *global);
