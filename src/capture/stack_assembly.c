#include "capture/stack_assembly.h"

#include "capture/stack_piece.h"

bool stack_assembly_add(struct stack_assembly *assembly, struct cursor raw)
{
	struct stack_piece_header header;

	cursor_u32(&raw);

	const uint8_t *stored = cursor_take(&raw, sizeof header);

	if (!stored)
		return false;
	memcpy(&header, stored, sizeof header);
	if (header.number == 0) {
		stack_assembly_drop(assembly);
		assembly->holds_stack = true;
		assembly->sp = header.sp;
	}
	if (assembly->holds_stack && header.sp == assembly->sp &&
	    header.number == assembly->pieces.count && header.size && header.size <= raw.left)
		array_push(&assembly->pieces,
			   (struct memory_span){ header.address, raw.at, header.size });
	return header.number == 0;
}

void stack_assembly_drop(struct stack_assembly *assembly)
{
	assembly->pieces.count = 0;
	assembly->holds_stack = assembly->was_handed_over = false;
}

void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample, uint64_t sp)
{
	if (sp != assembly->sp || (assembly->was_handed_over && sample->tid != assembly->tid))
		stack_assembly_drop(assembly);
	sample->separate_copy =
		(struct separate_copy){ true, !assembly->holds_stack, assembly->pieces.items,
					assembly->pieces.count };
	assembly->was_handed_over = assembly->holds_stack;
	assembly->tid = sample->tid;
}
