/* The unwinder's inner loop. */
#include "unwind/walk/walk.h"

/* Where this fails, the complete step says why. */
static inline bool step(struct place *place, struct simple_frame frame, struct word_reader *reader,
			struct trail *trail)
{
	uint64_t cfa = (frame.base == BASE_FP ? place->fp : place->sp) + (uint64_t)frame.cfa_offset;
	uint64_t return_slot = cfa + (uint64_t)frame.return_offset;
	uint64_t fp_slot = cfa + (uint64_t)frame.fp_offset;
	/* In an epilogue, GCC's tables go on listing an fp that has been popped. */
	bool restores_fp = frame.fp_offset && fp_slot >= place->sp;
	uint64_t saved_fp, return_address;

	if ((frame.base == BASE_FP && !place->knows_fp) || cfa < place->sp ||
	    (cfa == place->sp && !place->interrupted))
		return false;
	/* Reading some word either way spares a branch that cannot be predicted. */
	if (!word_reader_read(reader, restores_fp ? fp_slot : return_slot, &saved_fp) ||
	    !word_reader_read(reader, return_slot, &return_address))
		return false;
	if (trail->count < TRAIL_LENGTH)
		trail->slots[trail->count++] = return_slot;
	*place = (struct place){ .pc = return_address,
				 .sp = cfa,
				 .fp = restores_fp ? saved_fp : place->fp,
				 .knows_fp = place->knows_fp | restores_fp };
	return true;
}

void walk_simple_frames(struct walk *walk)
{
	const struct arch *arch = walk->arch;
	struct registers *registers = &walk->registers;
	struct word_reader reader = { .stack = walk->stack, .word_size = arch->word_size };
	struct place place = walk_place(walk), callee = walk->callee;
	size_t count = walk->count;

	while (count < walk->capacity) {
		uint64_t address = (place.pc &= walk->address_mask) - !place.interrupted;
		struct simple_frame frame =
			rule_cache_find(walk->cache, walk->space, address)->frame;
		struct place before = place;

		if (frame.base == BASE_NOT_SIMPLE || !step(&place, frame, &reader, walk->trail))
			break;
		if (walk->stack_pointers)
			walk->stack_pointers[count] = before.sp;
		walk->addresses[count++] = address;
		callee = before;
	}
	if (count == walk->count)
		return;
	walk->count = count;
	walk->callee = callee;
	if (place.knows_fp)
		register_set(registers, arch->fp, place.fp);
	walk_enter_caller(walk, place.pc, place.sp);
}
