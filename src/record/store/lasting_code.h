/* What a process is sure to have had mapped all along, when records of mappings have been lost. A
 * library that is there before and after may have made way for another in between. But a program
 * cannot unload itself, nor the libraries that it was linked with. */
#pragma once

#include "capture/host/tasks.h"
#include "machine/state/machine.h"

struct doubtful_code {
	ARRAY(struct mapping) mappings;
	bool is_another_program; /* or there is no telling, as the process has ended */
};

/* Of the mappings that the process is known to have had, those that are not sure. `now` is what it
 * has. The caller frees them. */
struct doubtful_code lasting_code_find_doubtful(const struct process *process,
						const struct mapping_list *now);
