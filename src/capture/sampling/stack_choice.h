/* How the stacks of an event are taken. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum stack_method {
	STACKS_NONE,
	STACKS_LBR, /* the kernel's chain, and the calls that the hardware has recorded */
	STACKS_FRAME_POINTERS,
	STACKS_KERNEL_COPY,
	STACKS_BPF_COPY,
};

enum { LARGEST_KERNEL_COPY = 65528 };

struct stack_choice {
	enum stack_method method;
	uint32_t copy_size; /* 0 for as much as the method can; with frame pointers, for no copy */
	bool was_named; /* by --call-graph, and not only asked for by -g */
	bool adds_chain; /* to the kernel's copy, for where that ends */
	uint16_t chain_depth; /* of a frame-pointer chain; 0 for the kernel's limit */
};

/* Takes the value of --call-graph, or "no". */
bool stack_choice_parse(struct stack_choice *choice, const char *text, struct error *error);
