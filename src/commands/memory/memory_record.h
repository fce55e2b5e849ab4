/* `mem record` and `c2c record`. */
#pragma once

#include "capture/events/memory_events.h"
#include "commands/common/commands.h"

struct memory_choice {
	enum memory_event kinds; /* 0 for both */
	struct text_list events; /* as typed */
	const char *cpus; /* as typed before the subcommand, or NULL */
	uint64_t least_cycles;
	bool with_physical, with_page_sizes;
	bool only_kernel, only_user;
	bool is_for_contention;
};

option_setter option_set_kinds_of_access; /* an enum memory_event */

int memory_record(int argc, char **argv, const struct global_options *global,
		  struct memory_choice *choice);
