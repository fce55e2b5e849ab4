#include "unwind/infer/throwing.h"

/* After the call that writes, the only other is to a hook for debuggers. */
enum { MOST_CALLS = 1, MOST_INSTRUCTIONS = 256, MOST_BRANCHES = 3 };

/* Handlers get two to four registers. A lazy binder saves more: all that can hold arguments. */
bool throwing_delivers(const struct fde *fde, const struct arch *arch)
{
	uint64_t saved = fde->ever_saved >> arch->result;

	return (saved & 0x11) == 1 && saved & 6 && !fde->cie.is_signal_frame;
}

static bool goes_to_handler(const struct instruction *instruction, const struct arch *arch)
{
	const struct sum *sum = &instruction->sum;

	if (instruction->flow == FLOW_JUMP_TO_REGISTER)
		return instruction->jump_register != arch->pc &&
		       instruction->jump_register != arch->link;
	return sum->to == arch->sp &&
	       (sum->other != NO_REGISTER || (sum->from != arch->sp && sum->from != arch->fp));
}

static bool leads_to_handler(struct code_reader *code, uint64_t address, int calls, int branches)
{
	for (int i = 0; i < MOST_INSTRUCTIONS; i++) {
		struct instruction instruction = code_reader_decode(code, address);

		address += instruction.size;
		if (goes_to_handler(&instruction, code->arch))
			return true;
		if (instruction.flow == FLOW_JUMP && instruction.condition == CONDITION_ALWAYS)
			address = instruction.target;
		else if (instruction.flow == FLOW_JUMP && branches-- > 0 &&
			 leads_to_handler(code, instruction.target, calls, branches))
			return true;
		else if (instruction.flow != FLOW_ON && instruction.flow != FLOW_JUMP &&
			 (instruction.flow != FLOW_CALL || !calls--))
			return false;
	}
	return false;
}

bool throwing_has_begun(struct code_reader *code, uint64_t pc)
{
	return leads_to_handler(code, pc, MOST_CALLS, MOST_BRANCHES);
}
