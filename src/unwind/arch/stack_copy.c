#include "unwind/arch/stack_copy.h"

struct memory_span stack_copy_further_piece_at(const struct stack_copy *stack, uint64_t address)
{
	size_t low = 0, high = stack->further_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct memory_span *span = &stack->further[middle];

		if (address < span->start)
			high = middle;
		else if (address - span->start >= span->size)
			low = middle + 1;
		else
			return *span;
	}
	return (struct memory_span){ 0 };
}
