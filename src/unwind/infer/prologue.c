#include "unwind/infer/prologue.h"

#include "unwind/infer/arm_layout.h"
#include "unwind/infer/code_paths.h"

enum { LONGEST_FUNCTION = 32 * 1024, MOST_FAILURES = 6 };

static bool grows_stack(const struct instruction *instruction, uint8_t sp)
{
	const struct sum *sum = &instruction->sum;

	return (sum->to == sp && sum->from == sp && sum->constant < 0) ||
	       (instruction->transfer.base == sp && instruction->transfer.writeback < 0);
}

/* A frame may be made in steps, and half an instruction can look like one. The first true
 * step lies before all those, and a function before that has no path to here. So the furthest
 * candidate with a path counts. */
bool prologue_find_row(struct code_reader *code, uint64_t address, struct frame_row *row)
{
	uint64_t step = code_reader_step(code, address);
	bool found = false;
	int failures = 0;

	for (uint64_t behind = step;
	     behind < LONGEST_FUNCTION && behind < address && failures < MOST_FAILURES;
	     behind += step) {
		uint64_t start = address - behind;
		struct instruction instruction = code_reader_decode(code, start);
		struct frame_row candidate;

		if (!grows_stack(&instruction, code->arch->sp))
			continue;
		if (!code_paths_read_from(code, start, address, true, &candidate)) {
			failures++;
		} else if (!code->arch->has_thumb ||
			   !arm_layout_has_data_at(code, start & ~UINT64_C(2), 1)) {
			*row = candidate;
			found = true;
		}
	}
	return found;
}
