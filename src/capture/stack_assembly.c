#include "capture/stack_assembly.h"

#include "capture/stack_piece.h"

void stack_assembly_add(struct stack_assembly *assembly, struct cursor raw)
{
	struct stack_piece_header header;

	cursor_u32(&raw);

	const uint8_t *stored = cursor_take(&raw, sizeof header);

	if (!stored)
		return;
	memcpy(&header, stored, sizeof header);
	if (header.number == 0) {
		assembly->pieces.count = 0;
		assembly->lost_pieces = false;
	}
	if (header.number == assembly->pieces.count && header.size <= raw.left)
		array_push(&assembly->pieces,
			   (struct memory_span){ header.address, raw.at, header.size });
}

void stack_assembly_note_loss(struct stack_assembly *assembly)
{
	assembly->pieces.count = 0;
	assembly->lost_pieces = true;
}

void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample)
{
	sample->separate_copy =
		(struct separate_copy){ true, assembly->lost_pieces, assembly->pieces.items,
					assembly->pieces.count };
	assembly->pieces.count = 0;
	assembly->lost_pieces = false;
}
