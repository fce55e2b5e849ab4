/* Gathers the pieces of a stack that the BPF program writes to one ring. They are not copied, so
 * the ring must keep them until their sample has been dealt with. All zeroes is empty. */
#pragma once

#include "base/array.h"
#include "perfdata/sample.h"

struct stack_assembly {
	ARRAY(struct memory_span) pieces;
	bool lost_pieces;
};

/* `raw` is the body of an outlet's record, after its id. */
void stack_assembly_add(struct stack_assembly *assembly, struct cursor raw);

/* Call when the ring has dropped records: the pieces so far may be those of a dropped sample. */
void stack_assembly_note_loss(struct stack_assembly *assembly);

/* Gives the stack to the sample that followed its pieces. It lasts until the next is added. */
void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample);
