#include "capture/sampling/stack_choice.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

enum { LARGEST_COPY = 1 << 30 };

static bool choose(struct stack_choice *choice, const char *method, const char *number,
		   struct error *error)
{
	uint64_t amount = 0;

	if (number && (!text_to_u64(number, &amount) || !amount))
		return fail(error, "'%s' is not a whole number above 0", number);
	if (strcasecmp(method, "fp") == 0) {
		*choice =
			(struct stack_choice){ STACKS_FRAME_POINTERS,
					       .chain_depth = amount < UINT16_MAX ? (uint16_t)amount
										  : UINT16_MAX };
		return true;
	}
	if (strcasecmp(method, "no") == 0) {
		*choice = (struct stack_choice){ .method = STACKS_NONE };
		return !number || fail(error, "'no' takes no size");
	}
	if (strcasecmp(method, "lbr") == 0) {
		*choice = (struct stack_choice){ .method = STACKS_LBR };
		return !number || fail(error, "lbr takes no size: the hardware sets its depth");
	}
	if (strcasecmp(method, "dwarf") != 0)
		return fail(
			error,
			"the method '%s' is unknown or not supported\n  There are fp[,DEPTH], dwarf[,SIZE] and lbr.",
			method);
	if (amount > LARGEST_COPY)
		return fail(error, "a stack copy of %s bytes is more than any ring holds", number);
	*choice =
		(struct stack_choice){ amount && amount <= LARGEST_KERNEL_COPY ? STACKS_KERNEL_COPY
									       : STACKS_BPF_COPY,
				       .copy_size = (uint32_t)(amount + 7) & ~7U };
	return true;
}

bool stack_choice_parse(struct stack_choice *choice, const char *text, struct error *error)
{
	char *copy = copy_string(text), *rest = copy;
	const char *method = text_next_item(&rest, ",");
	bool chosen = choose(choice, method ? method : "", text_next_item(&rest, ""), error);

	choice->was_named = true;
	free(copy);
	return chosen;
}
