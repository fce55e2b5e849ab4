#include "unwind/unwind.h"

#include "base/memory.h"
#include "unwind/row_step.h"

#include <stdlib.h>

enum { CACHE_BITS = 14 };

struct rule_cache {
	struct cached_rule {
		uint64_t address, version;
		const struct unwind_rule *rule;
	} slots[1 << CACHE_BITS];
};

struct walk {
	struct rule_cache *cache;
	const struct arch *arch;
	const struct address_space *space;
	const struct stack_copy *stack;
	struct registers registers;
	bool interrupted; /* the pc is not a return address */
	bool keeps_all_registers; /* else only the pc, sp and fp outlive a simple frame */
	bool missed_a_register;
};

/* From a step, when the walk goes on. */
#define GO_ON STOP_UNKNOWN

struct rule_cache *rule_cache_new(void)
{
	return allocate_zeroed(1, sizeof(struct rule_cache));
}

void rule_cache_free(struct rule_cache *cache)
{
	free(cache);
}

static inline const struct unwind_rule *rule_at(const struct walk *walk, uint64_t address)
{
	const struct address_space *space = walk->space;
	struct cached_rule *slot =
		&walk->cache->slots[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];

	if (slot->address != address || slot->version != space->version)
		*slot = (struct cached_rule){ address, space->version,
					      space->find_rule(space->context, address) };
	return slot->rule;
}

static inline bool read_word(const struct walk *walk, uint64_t address, uint64_t *value)
{
	return stack_copy_read(walk->stack, address, walk->arch->word_size, value);
}

static inline void enter_caller(struct walk *walk, uint64_t pc, uint64_t sp)
{
	const struct arch *arch = walk->arch;

	walk->registers.known &= UINT64_C(1) << arch->fp;
	walk->registers.pc = pc;
	register_set(&walk->registers, arch->sp, sp);
	walk->interrupted = false;
}

static inline enum stop_reason step_simply(struct walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;
	struct registers *registers = &walk->registers;
	unsigned base = rule->kind == RULE_FROM_FP ? arch->fp : arch->sp;
	uint64_t sp = registers->values[arch->sp];
	uint64_t return_address, fp;

	if (!register_is_known(registers, base))
		return STOP_BAD_FRAME;

	uint64_t cfa = registers->values[base] + (uint64_t)rule->cfa_offset;
	uint64_t fp_slot = cfa + (uint64_t)rule->fp_offset;

	if (cfa <= sp)
		return STOP_BAD_FRAME;
	if (!read_word(walk, cfa + (uint64_t)rule->return_offset, &return_address))
		return STOP_COPY_ENDED;
	/* In an epilogue, GCC's tables go on listing an fp that has been popped. */
	if (rule->fp_offset && fp_slot >= sp) {
		if (!read_word(walk, fp_slot, &fp))
			return STOP_COPY_ENDED;
		register_set(registers, arch->fp, fp);
	}
	enter_caller(walk, return_address, cfa);
	return GO_ON;
}

static enum stop_reason step_by_row(struct walk *walk, const struct frame_row *row)
{
	const struct arch *arch = walk->arch;
	struct frame_state frame = { arch, &walk->registers, walk->stack };
	struct registers caller;

	register_set(&walk->registers, arch->pc, walk->registers.pc);
	switch (row_step(row, &frame, &caller)) {
	case EVALUATED:
		break;
	case NEEDS_MEMORY:
		return STOP_COPY_ENDED;
	case NEEDS_REGISTER:
		walk->missed_a_register = true;
		return STOP_BAD_FRAME;
	case MALFORMED:
		return STOP_BAD_FRAME;
	}

	uint64_t sp = walk->registers.values[arch->sp], caller_sp = caller.values[arch->sp];
	/* Only code that was interrupted can be without a frame, and a handler can run on any
	 * stack. */
	bool moves_up = caller_sp > sp || (caller_sp == sp && walk->interrupted);

	if (!moves_up && !row->is_signal_frame)
		return STOP_BAD_FRAME;
	walk->registers = caller;
	walk->interrupted = row->is_signal_frame;
	return GO_ON;
}

static bool could_be_return_address(const struct walk *walk, uint64_t value)
{
	const struct unwind_rule *rule = rule_at(walk, value - 1);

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

static bool holds_return_address(const struct walk *walk, uint64_t start, uint64_t end)
{
	uint64_t value;

	for (; start < end && read_word(walk, start, &value); start += walk->arch->word_size)
		if (could_be_return_address(walk, value))
			return true;
	return false;
}

/* Code without a table may keep a frame pointer. If it does not, fp is either rubbish or that of
 * some outer function, and following it would leave out frames. In that case the code's own return
 * address lies below fp:
 *
 *      |  outer's return address  |
 *      |  saved fp                | <- fp
 *      |  ...                     |
 *      |  own return address      |
 *      |  ...                     | <- sp
 */
static enum stop_reason step_by_frame_pointer(struct walk *walk, const struct unwind_rule *rule)
{
	const struct arch *arch = walk->arch;
	struct registers *registers = &walk->registers;
	uint64_t sp = registers->values[arch->sp], fp = registers->values[arch->fp];
	uint64_t word = arch->word_size, saved_fp, return_address;

	if (!register_is_known(registers, arch->fp) || fp < sp || fp % word ||
	    !read_word(walk, fp, &saved_fp) || !read_word(walk, fp + word, &return_address) ||
	    !could_be_return_address(walk, return_address))
		return STOP_NO_UNWIND_INFO;

	uint64_t doubtful_end = fp;

	if (rule->kind == RULE_GENERATED_CODE)
		doubtful_end = walk->interrupted && sp + 2 * word <= fp ? sp + 2 * word : sp;
	if (holds_return_address(walk, sp, doubtful_end))
		return STOP_NO_UNWIND_INFO;
	register_set(registers, arch->fp, saved_fp);
	enter_caller(walk, return_address, fp + 2 * word);
	return GO_ON;
}

static inline enum stop_reason step(struct walk *walk, const struct unwind_rule *rule)
{
	switch (rule->kind) {
	case RULE_FROM_SP:
	case RULE_FROM_FP:
		return walk->keeps_all_registers ? step_by_row(walk, &rule->row)
						 : step_simply(walk, rule);
	case RULE_FROM_ROW:
		return step_by_row(walk, &rule->row);
	case RULE_NO_INFO:
	case RULE_GENERATED_CODE:
		return step_by_frame_pointer(walk, rule);
	case RULE_ROOT:
		return STOP_ROOT;
	case RULE_BINARY_MISSING:
		return STOP_BINARY_MISSING;
	default:
		return STOP_BAD_FRAME;
	}
}

static struct unwind_result walk_to_root(struct walk *walk, uint64_t *addresses, size_t capacity)
{
	for (size_t count = 0;;) {
		uint64_t pc = walk->registers.pc;
		uint64_t address = walk->interrupted ? pc : pc - 1;
		const struct unwind_rule *rule = rule_at(walk, address);

		if (!walk->interrupted && (pc == 0 || rule->planted))
			return (struct unwind_result){ count, STOP_ROOT };
		if (!walk->interrupted && rule->kind == RULE_NOT_CODE)
			return (struct unwind_result){ count, STOP_BAD_FRAME };
		if (count == capacity)
			return (struct unwind_result){ count, STOP_DEPTH_LIMIT };
		/* A handler returns to the first instruction of a trampoline that never called it.
		 */
		addresses[count++] =
			rule->kind == RULE_FROM_ROW && rule->row.is_signal_frame ? pc : address;

		enum stop_reason stop = step(walk, rule);

		if (stop != GO_ON)
			return (struct unwind_result){ count, stop };
	}
}

struct unwind_result unwind_stack(struct rule_cache *cache, const struct unwind_request *request,
				  uint64_t *addresses, size_t capacity)
{
	struct walk walk = {
		.cache = cache,
		.arch = request->arch,
		.space = request->space,
		.stack = request->stack,
		.registers = *request->start,
		.interrupted = true,
	};
	struct unwind_result result = walk_to_root(&walk, addresses, capacity);

	if (!walk.missed_a_register)
		return result;
	/* Some frame is based on a register other than sp and fp, as the lazy binder's is. */
	walk.registers = *request->start;
	walk.interrupted = true;
	walk.keeps_all_registers = true;
	return walk_to_root(&walk, addresses, capacity);
}
