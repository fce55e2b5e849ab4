/* Code without a table is left by the rule that its instructions show, or else by its frame
 * pointer. If it keeps none, or has not set it up yet, fp is rubbish or that of an outer function,
 * and following it would silently leave out frames. In that case the code's own return address lies
 * below fp:
 *
 *      |  outer's return address  |
 *      |  saved fp                | <- fp
 *      |  ...                     |
 *      |  own return address      |
 *      |  ...                     | <- sp
 *
 * So fp is followed only when nothing below it can be that address. Otherwise the stack is cut. */
#include "unwind/walk/walk.h"

/* How far from its start the pc may be in a generated function, whose size is not known. */
enum { LARGEST_GENERATED_FUNCTION = 64 * 1024 };

enum { LONGEST_STUB = 256, MOST_BYTES_OF_LOCALS = 64 * 1024 };

/* A pointer to a function looks like a planted return address, and frames are full of those. The
 * code's own pc hides nothing: if it has called itself, something else has called it too. */
static bool may_hide_return_address(const struct walk *walk, uint64_t from, uint64_t to)
{
	uint64_t value;

	for (uint64_t at = from; at < to; at += walk->arch->word_size)
		if (!walk_read(walk, at, &value) ||
		    (value != walk->registers.pc && walk_could_be_return_address(walk, value) &&
		     (!walk_rule_at(walk, (value & walk->address_mask) - 1)->planted ||
		      walk_rule_at(walk, value & walk->address_mask)->row.is_signal_frame)))
			return true;
	return false;
}

static bool reaches_frame_pointer(const struct walk *walk, uint64_t *saved_fp)
{
	const struct arch *arch = walk->arch;
	uint64_t sp = walk->registers.values[arch->sp];
	uint64_t fp = walk->registers.values[arch->fp] + (uint64_t)arch->record_offset;

	return register_is_known(&walk->registers, arch->fp) && fp >= sp &&
	       !(fp & (arch->word_size - 1U)) && walk_read(walk, fp, saved_fp) &&
	       !may_hide_return_address(walk, sp, fp);
}

/* Whether interrupted code may have its own return address in the link register only. After a call,
 * that register points into the code itself. */
static bool may_be_leaf(const struct walk *walk, uint64_t saved_link)
{
	uint64_t link = walk->registers.values[walk->arch->link], pc = walk->registers.pc;

	if (!register_is_known(&walk->registers, walk->arch->link))
		return true;
	if (link == saved_link || !walk_could_be_return_address(walk, link))
		return false;
	link &= walk->address_mask;
	return walk_rule_at(walk, pc)->kind != RULE_GENERATED_CODE ||
	       walk_rule_at(walk, link - 1)->kind != RULE_GENERATED_CODE ||
	       link - pc + LARGEST_GENERATED_FUNCTION > 2 * LARGEST_GENERATED_FUNCTION;
}

bool walk_find_sp_past_record(const struct walk *walk, uint64_t saved_fp, uint64_t saved_link,
			      uint64_t *sp)
{
	const struct arch *arch = walk->arch;
	const struct unwind_rule *caller =
		walk_rule_at(walk, (saved_link & walk->address_mask) - 1);
	uint64_t lowest = *sp;

	if (caller->row.cfa_register != arch->sp)
		return true;
	*sp = saved_fp +
	      (uint64_t)((int64_t)arch->record_offset - caller->fp_offset - caller->cfa_offset);
	return unwind_rule_has_record(caller, arch) && *sp >= lowest;
}

static enum stop_reason follow_record(struct walk *walk)
{
	const struct arch *arch = walk->arch;
	uint64_t record = walk->registers.values[arch->fp] + (uint64_t)arch->record_offset;
	uint64_t saved_fp, saved_link;

	if (!reaches_frame_pointer(walk, &saved_fp) ||
	    !walk_read(walk, record + arch->word_size, &saved_link) ||
	    (walk->interrupted && may_be_leaf(walk, saved_link)))
		return STOP_NO_UNWIND_INFO;

	uint64_t sp = record + 2 * arch->word_size;

	if (!walk_find_sp_past_record(walk, saved_fp, saved_link, &sp) ||
	    !walk_could_be_return_address(walk, saved_link))
		return STOP_NO_UNWIND_INFO;
	register_set(&walk->registers, arch->fp, saved_fp);
	walk_enter_caller(walk, saved_link, sp);
	return GO_ON;
}

static enum stop_reason follow_frame_base(struct walk *walk)
{
	const struct arch *arch = walk->arch;
	uint64_t slot = walk->registers.values[arch->fp] + arch->word_size;
	uint64_t saved_fp, return_address;

	if (!reaches_frame_pointer(walk, &saved_fp) || !walk_read(walk, slot, &return_address) ||
	    !walk_could_be_return_address(walk, return_address))
		return STOP_NO_UNWIND_INFO;
	register_set(&walk->registers, arch->fp, saved_fp);
	walk_enter_caller(walk, return_address, slot + arch->word_size);
	return GO_ON;
}

/* A stub that dispatches a call only jumps on. It is known by the call that names it. */
static enum stop_reason leave_stub(struct walk *walk)
{
	const struct address_space *space = walk->space;
	uint64_t sp = walk->registers.values[walk->arch->sp], top, callee;

	if (!walk->interrupted || !walk_read(walk, sp, &top) ||
	    !(callee = space->call_target(space->context, top)) ||
	    walk->registers.pc - callee >= LONGEST_STUB)
		return STOP_NO_UNWIND_INFO;
	walk_enter_caller(walk, top, sp + walk->arch->word_size);
	return GO_ON;
}

/* HotSpot's interpreter puts a method's locals above its return address, and keeps the caller's sp
 * just below its fp. */
static void note_sender_sp(struct walk *walk, uint64_t fp)
{
	uint64_t sp = walk->registers.values[walk->arch->sp];

	if (sp == fp + 2 * walk->arch->word_size &&
	    walk_read(walk, fp - walk->arch->word_size, &walk->sender_sp) &&
	    walk->sender_sp - sp < MOST_BYTES_OF_LOCALS)
		walk->sender_sp_is_for = walk->count + 1;
}

static enum stop_reason bridge_on_x86(struct walk *walk, const struct unwind_rule *rule)
{
	const struct address_space *space = walk->space;
	const struct place place = walk_place(walk);
	const struct unwind_rule *inferred =
		space->infer_rule(space->context, place.pc, !place.interrupted);
	bool is_generated = rule->kind == RULE_GENERATED_CODE;
	bool is_from_sp = inferred && inferred->kind == RULE_FROM_SP;

	if (is_generated && is_from_sp && walk->sender_sp_is_for == walk->count)
		register_set(&walk->registers, walk->arch->sp, walk->sender_sp);

	enum stop_reason stop =
		inferred ? walk_step_by_inferred_row(walk, &inferred->row) : leave_stub(walk);

	if (stop == STOP_NO_UNWIND_INFO) {
		register_set(&walk->registers, walk->arch->sp, place.sp);
		stop = follow_frame_base(walk);
		is_from_sp = false;
	}
	if (stop == GO_ON && is_generated && !is_from_sp)
		note_sender_sp(walk, place.fp);
	/* The ABI has the outermost frame clear fp. Others can too, but they return. */
	if (stop != GO_ON && rule->never_returns && place.knows_fp && !place.fp)
		return STOP_ROOT;
	return stop;
}

enum stop_reason walk_bridge_gap(struct walk *walk, const struct unwind_rule *rule)
{
	const struct address_space *space = walk->space;

	if (!arch_has_link_register(walk->arch))
		return bridge_on_x86(walk, rule);

	const struct unwind_rule *logged =
		space->infer_rule(space->context, walk->registers.pc, !walk->interrupted);

	if (logged && walk_step_by_inferred_row(walk, &logged->row) == GO_ON)
		return GO_ON;
	return walk->arch->chain == CHAIN_OF_RECORDS ? follow_record(walk) : STOP_NO_UNWIND_INFO;
}
