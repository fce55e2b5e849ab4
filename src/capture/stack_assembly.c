#include "capture/stack_assembly.h"

#include "capture/stack_piece.h"

/* A page that could not be read may have been swapped out. Zeroes would read as the root. */
enum { NOT_AN_ADDRESS = 0xff };

void stack_assembly_add(struct stack_assembly *assembly, struct cursor raw)
{
	struct stack_piece_header header;

	cursor_u32(&raw);

	const uint8_t *stored = cursor_take(&raw, sizeof header);

	if (!stored)
		return;
	memcpy(&header, stored, sizeof header);
	if (header.number == 0) {
		assembly->bytes.count = 0;
		assembly->stack_pointer = header.stack_pointer;
		assembly->has_pieces = true;
		assembly->lost_pieces = false;
	}
	if (assembly->has_pieces && header.offset >= assembly->bytes.count &&
	    header.size <= raw.left) {
		buffer_fill(&assembly->bytes, NOT_AN_ADDRESS,
			    header.offset - assembly->bytes.count);
		buffer_add(&assembly->bytes, raw.at, header.size);
	}
}

void stack_assembly_note_loss(struct stack_assembly *assembly)
{
	assembly->has_pieces = false;
	assembly->lost_pieces = true;
}

void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample)
{
	sample->copy_is_separate = true;
	sample->copy_was_lost = assembly->lost_pieces;
	sample->copy_start = assembly->stack_pointer;
	sample->user_stack = cursor_over(assembly->bytes.items,
					 assembly->has_pieces ? assembly->bytes.count : 0, false);
	assembly->has_pieces = assembly->lost_pieces = false;
}
