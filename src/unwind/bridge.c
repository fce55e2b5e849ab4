/* Code without a table may keep a frame pointer. If it does not, or has not set it up yet, fp is
 * rubbish or that of an outer function, and following it would silently leave out frames. In that
 * case the code's own return address lies below fp:
 *
 *      |  outer's return address  |
 *      |  saved fp                | <- fp
 *      |  ...                     |
 *      |  own return address      |
 *      |  ...                     | <- sp
 *
 * So fp is followed only when nothing below it can be that address. Otherwise the stack is cut. */
#include "unwind/walk.h"
#include "unwind/x86_code.h"

/* How far from its start the pc may be in a generated function, whose size is not known. */
enum { LARGEST_GENERATED_FUNCTION = 64 * 1024 };

struct code_window {
	struct code_view view;
	uint8_t bytes[2 * CODE_CONTEXT];
};

static bool read_around(const struct walk *walk, uint64_t address, struct code_window *window)
{
	const struct address_space *space = walk->space;

	window->view = (struct code_view){ walk->arch, address - CODE_CONTEXT, window->bytes,
					   sizeof window->bytes };
	return space->read_code && space->read_code(space->context, address, window->bytes);
}

bool walk_could_be_return_address(const struct walk *walk, uint64_t value)
{
	value &= walk->address_mask;

	const struct unwind_rule *rule = walk_rule_at(walk, value - 1);

	switch (rule->kind) {
	case RULE_NOT_CODE:
		return false;
	case RULE_GENERATED_CODE:
	case RULE_BINARY_MISSING:
		return true;
	default:
		return rule->row.is_signal_frame || rule->planted ||
		       walk->space->follows_call(walk->space->context, value);
	}
}

enum call_site { CALLS_ELSEWHERE, MAY_CALL_HERE, CALLS_HERE };

/* Whether the call that ends at `value` leads to the function that the pc is in. */
static enum call_site judge_call_site(const struct walk *walk, const struct unwind_rule *rule,
				      uint64_t value)
{
	uint64_t pc = walk->registers.pc, target;
	struct code_window code;

	if (!walk_could_be_return_address(walk, value))
		return CALLS_ELSEWHERE;
	if (!read_around(walk, value, &code) || walk_rule_at(walk, value - 1)->row.is_signal_frame)
		return MAY_CALL_HERE;
	if (!x86_find_call_target(&code.view, value, &target))
		return x86_ends_with_call(&code.view, value) ? MAY_CALL_HERE : CALLS_ELSEWHERE;
	if (rule->in_known_function && target == pc - rule->function_offset)
		return CALLS_HERE;
	return !rule->in_known_function && pc - target < LARGEST_GENERATED_FUNCTION
		       ? MAY_CALL_HERE
		       : CALLS_ELSEWHERE;
}

/* What interrupted code has on the stack, if it is certain that fp does not lead there. */
static struct unfinished_frame find_unfinished_frame(const struct walk *walk,
						     const struct unwind_rule *rule)
{
	uint64_t pc = walk->registers.pc, top;
	struct unfinished_frame frame = { 0 };
	struct code_window code;

	if (read_around(walk, pc, &code))
		frame = x86_unfinished_frame(&code.view, pc);
	if (frame.size || !rule->in_known_function ||
	    (rule->sets_frame_pointer && rule->function_offset) ||
	    !walk_read(walk, walk->registers.values[walk->arch->sp], &top))
		return frame;
	/* At a function's first instruction, any call that could lead there will do. */
	enum call_site needed = rule->function_offset ? CALLS_HERE : MAY_CALL_HERE;

	if (judge_call_site(walk, rule, top) >= needed)
		frame.size = walk->arch->word_size;
	return frame;
}

static bool may_hide_own_return_address(const struct walk *walk, const struct unwind_rule *rule,
					uint64_t sp, uint64_t fp)
{
	const uint64_t word = walk->arch->word_size;
	/* Such code lacks its frame only on the way in and out, with at most fp pushed. Further up,
	 * its frame is free to hold return addresses left over from earlier calls. */
	bool keeps_frame = rule->kind == RULE_GENERATED_CODE || rule->sets_frame_pointer;
	uint64_t value;

	if (keeps_frame && (!walk->interrupted || arch_has_link_register(walk->arch)))
		return false;
	for (uint64_t at = sp; at < fp && walk_read(walk, at, &value); at += word) {
		if (keeps_frame ? judge_call_site(walk, rule, value) != CALLS_ELSEWHERE
				: walk_could_be_return_address(walk, value))
			return true;
		if (keeps_frame && (at > sp || value != fp))
			break;
	}
	return false;
}

static enum stop_reason return_from(struct walk *walk, uint64_t slot)
{
	uint64_t return_address;

	if (!walk_read(walk, slot, &return_address) ||
	    !walk_could_be_return_address(walk, return_address))
		return STOP_NO_UNWIND_INFO;
	walk_enter_caller(walk, return_address, slot + walk->arch->word_size);
	return GO_ON;
}

static bool reaches_frame_pointer(const struct walk *walk, const struct unwind_rule *rule,
				  uint64_t *saved_fp)
{
	const struct arch *arch = walk->arch;
	uint64_t sp = walk->registers.values[arch->sp];
	uint64_t fp = walk->registers.values[arch->fp] + (uint64_t)arch->record_offset;

	return register_is_known(&walk->registers, arch->fp) && fp >= sp &&
	       !(fp & (arch->word_size - 1U)) && walk_read(walk, fp, saved_fp) &&
	       !may_hide_own_return_address(walk, rule, sp, fp);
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

/* A record can be anywhere in its frame, so it does not give the caller's sp. But the caller's own
 * record does, with the caller's table. */
static enum stop_reason follow_record(struct walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;
	uint64_t record = walk->registers.values[arch->fp] + (uint64_t)arch->record_offset;
	uint64_t saved_fp, saved_link;

	if (!reaches_frame_pointer(walk, rule, &saved_fp) ||
	    !walk_read(walk, record + arch->word_size, &saved_link) ||
	    (walk->interrupted && may_be_leaf(walk, saved_link)))
		return STOP_NO_UNWIND_INFO;

	const struct unwind_rule *caller =
		walk_rule_at(walk, (saved_link & walk->address_mask) - 1);
	uint64_t sp = record + 2 * arch->word_size;

	if (caller->row.cfa_register == arch->sp) {
		uint64_t lowest = sp;

		sp = saved_fp + (uint64_t)((int64_t)arch->record_offset - caller->fp_offset -
					   caller->cfa_offset);
		if (!unwind_rule_has_record(caller, arch) || sp < lowest)
			return STOP_NO_UNWIND_INFO;
	}
	if (!walk_could_be_return_address(walk, saved_link))
		return STOP_NO_UNWIND_INFO;
	register_set(&walk->registers, arch->fp, saved_fp);
	walk_enter_caller(walk, saved_link, sp);
	return GO_ON;
}

static enum stop_reason leave_unfinished_frame(struct walk *walk, struct unfinished_frame frame)
{
	const struct arch *arch = walk->arch;
	uint64_t return_slot = walk->registers.values[arch->sp] + frame.size - arch->word_size;
	uint64_t saved_fp;

	if (frame.has_saved_fp) {
		if (!walk_read(walk, return_slot - arch->word_size, &saved_fp))
			return STOP_NO_UNWIND_INFO;
		register_set(&walk->registers, arch->fp, saved_fp);
	}
	return return_from(walk, return_slot);
}

static enum stop_reason bridge_on_x86(struct walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;
	struct registers *registers = &walk->registers;
	struct unfinished_frame frame = { 0 };
	uint64_t fp = registers->values[arch->fp], saved_fp;

	if (walk->interrupted)
		frame = find_unfinished_frame(walk, rule);
	if (frame.size)
		return leave_unfinished_frame(walk, frame);
	if (!reaches_frame_pointer(walk, rule, &saved_fp))
		return STOP_NO_UNWIND_INFO;
	register_set(registers, arch->fp, saved_fp);
	return return_from(walk, fp + arch->word_size);
}

enum stop_reason walk_bridge_gap(struct walk *walk, const struct unwind_rule *rule)
{
	if (!arch_has_link_register(walk->arch))
		return bridge_on_x86(walk, rule);
	return walk->arch->chain == CHAIN_OF_RECORDS ? follow_record(walk, rule)
						     : STOP_NO_UNWIND_INFO;
}
