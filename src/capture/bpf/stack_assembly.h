/* Gathers the pieces of a stack that the BPF program writes to one ring. Most are not copied, so
 * the ring must keep them for as long as they are held. All zeroes is empty. */
#pragma once

#include "base/buffer.h"
#include "perfdata/sample.h"

struct stack_assembly {
	ARRAY(struct memory_span) spans; /* once it has been handed over, ascending and apart */
	uint8_t *kept_pages; /* the same as the program's for this CPU; NULL until it needs them */
	struct buffer notes, lasting_notes; /* the second may be of stacks that no sample took */
	struct backlog *backlog; /* is told of each piece, unless NULL */
	struct walk_report report;
	uint32_t next_number; /* 0 if it holds no stack */
	bool is_complete, was_handed_over;
	int32_t tid; /* once it has been handed over */
};

/* `raw` is the body of a BPF output record, after its id. Returns whether it starts a stack.
 * It must be given every such record, in order. */
bool stack_assembly_add(struct stack_assembly *assembly, struct cursor raw);

/* Call when the ring has dropped records: the pieces so far may be those of a dropped sample. */
void stack_assembly_drop(struct stack_assembly *assembly);

/* Gives a sample the stack that came before it, if that is its own. The stack stays, as one hit of
 * a tracepoint can give several samples, and an interrupt's can come in between.
 * A sample that stands for several ticks gets the period of them all, and one whose stack was
 * skipped gets none. */
void stack_assembly_hand_over(struct stack_assembly *assembly, struct sample *sample, uint64_t sp);

void stack_assembly_free(struct stack_assembly *assembly);
