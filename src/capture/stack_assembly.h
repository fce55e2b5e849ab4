/* Puts the pieces that the BPF program writes to one ring back together. All zeroes is empty. */
#pragma once

#include "base/buffer.h"
#include "perfdata/sample.h"

struct stack_assembly {
	struct buffer bytes;
	uint64_t stack_pointer;
	bool has_pieces;
	bool lost_pieces;
};

/* `raw` is the body of an outlet's record, after its id. */
void stack_assembly_add(struct stack_assembly *assembly, struct cursor raw);

/* Call when the ring has dropped records: the pieces so far may be those of a dropped sample. */
void stack_assembly_note_loss(struct stack_assembly *assembly);

/* Gives the stack to the sample that followed its pieces. It lasts until the next is added. */
void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample);
