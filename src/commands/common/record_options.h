/* The flags of `record`. */
#pragma once

#include "cli/options.h"
#include "record/recorder/settings.h"

extern const struct option_spec record_options[], record_content_options[],
	record_other_options[]; /* for a struct record_settings */

option_setter option_set_ring_size; /* a size_t */
option_setter option_set_frequency; /* a uint64_t */
option_setter option_set_branch_filter; /* a uint64_t */
option_setter option_set_best_stacks, option_set_call_graph; /* a struct stack_choice */
