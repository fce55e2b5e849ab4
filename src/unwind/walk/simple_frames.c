/* The unwinder's inner loop. */
#include "unwind/walk/walk.h"

/* Where this fails, the complete step says why. */
static inline bool step(struct place *place, struct simple_frame frame, struct word_reader *reader)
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
	*place = (struct place){ .pc = return_address,
				 .sp = cfa,
				 .fp = restores_fp ? saved_fp : place->fp,
				 .knows_fp = place->knows_fp | restores_fp };
	return true;
}

/* Most frames are those of the last walk, whose rules lie in order. The CPU foresees that, and so
 * need not wait for one return address before it reads the next. */
static inline struct simple_frame frame_at(const struct walk *walk, uint64_t address, uint64_t sp,
					   const struct trail_step **recalled)
{
	while ((*recalled)->sp < sp)
		++*recalled;
	return (*recalled)->address == address
		       ? (*recalled)->frame
		       : rule_cache_find(walk->cache, walk->space, address)->frame;
}

static inline __attribute__((always_inline)) void add_frames(struct walk *walk,
							     struct word_reader reader)
{
	const struct arch *arch = walk->arch;
	struct registers *registers = &walk->registers;
	struct place place = walk_place(walk), callee = walk->callee;
	const struct trail_step *recalled = walk->recalled;
	struct trail_step *left = walk->trail->steps + walk->trail->count;
	const struct trail_step *const last_left = walk->trail->steps + TRAIL_LENGTH;
	size_t count = walk->count;

	while (count < walk->capacity) {
		uint64_t address = (place.pc &= walk->address_mask) - !place.interrupted;
		struct simple_frame frame = frame_at(walk, address, place.sp, &recalled);
		struct place before = place;

		if (frame.base == BASE_NOT_SIMPLE || !step(&place, frame, &reader))
			break;
		*left = (struct trail_step){ before.sp, address, frame };
		left += left != last_left;
		if (walk->stack_pointers)
			walk->stack_pointers[count] = before.sp;
		walk->addresses[count++] = address;
		callee = before;
	}
	if (count == walk->count)
		return;
	walk->recalled = recalled;
	walk->trail->count = (size_t)(left - walk->trail->steps);
	walk->count = count;
	walk->callee = callee;
	if (place.knows_fp)
		register_set(registers, arch->fp, place.fp);
	walk_enter_caller(walk, place.pc, place.sp);
}

/* The usual kind of stack gets a loop of its own, in which these are constants. */
void walk_simple_frames(struct walk *walk)
{
	const struct word_reader reader = { walk->stack, .word_size = walk->arch->word_size,
					    .swapped = walk->stack->bytes.swapped };

	if (reader.word_size == sizeof(uint64_t) && !reader.swapped)
		add_frames(walk,
			   (struct word_reader){ walk->stack, .word_size = sizeof(uint64_t) });
	else
		add_frames(walk, reader);
}
