#include "unwind/walk/chain.h"

#include "unwind/walk/walk.h"

#include <elf.h>

static const struct unwind_rule *rule_at(const struct chained_code *code, uint64_t address)
{
	return rule_cache_find(code->cache, code->space, address)->rule;
}

static bool has_row(const struct unwind_rule *rule)
{
	return rule->kind < RULE_NO_INFO && rule->kind != RULE_ROOT;
}

static enum recovery where_link_is(const struct unwind_rule *rule)
{
	return has_row(rule) ? rule->row.registers[rule->row.return_register].recovery
			     : RECOVER_UNDEFINED;
}

static void remove_entry(struct chain *chain, size_t at)
{
	if (at < chain->count)
		memmove(chain->addresses + at, chain->addresses + at + 1,
			(--chain->count - at) * sizeof *chain->addresses);
}

static void insert_entry(struct chain *chain, size_t at, uint64_t address)
{
	memmove(chain->addresses + at + 1, chain->addresses + at,
		(chain->count++ - at) * sizeof *chain->addresses);
	chain->addresses[at] = address;
}

/* After the pc, PowerPC's kernel gives the link register, and then the word where a function with
 * a frame saves that register. Which of the two means anything depends on the code. In a prologue
 * or epilogue, neither may. */
static void fix_up_back_chain(const struct chained_code *code, struct chain *chain, size_t first,
			      uint64_t known_syscaller)
{
	const struct unwind_rule *rule = rule_at(code, chain->addresses[first]);
	const struct frame_row *row = &rule->row;
	bool has_frame = row->cfa_register != code->arch->sp ||
			 row->cfa.recovery != RECOVER_IS_OFFSET || row->cfa.number;
	size_t link = first + 1, saved = first + 2;

	if (where_link_is(rule) == RECOVER_SAME) {
		if (has_frame)
			remove_entry(chain, saved);
	} else if ((where_link_is(rule) == RECOVER_AT_OFFSET && has_frame) ||
		   (saved < chain->count && chain->addresses[link] == chain->addresses[saved])) {
		remove_entry(chain, link);
	} else if (known_syscaller && has_row(rule) && !row->is_signal_frame) {
		chain->addresses[link] = known_syscaller;
		if (has_frame)
			remove_entry(chain, saved);
	} else {
		chain->count = link;
		chain->stop = rule->kind == RULE_ROOT		  ? STOP_ROOT
			      : rule->kind == RULE_BINARY_MISSING ? STOP_BINARY_MISSING
								  : STOP_NO_FRAME_POINTER;
	}
	if (chain->count > link && !chain->addresses[chain->count - 1]) {
		chain->count--;
		chain->stop = STOP_ROOT;
	}
}

void chain_fix_up(const struct chained_code *code, struct chain *chain, size_t first, uint64_t link)
{
	const struct arch *arch = code->arch;
	uint64_t mask = arch_address_mask(arch, code->space->end_of_code);

	if (first + 1 < chain->count && arch->chain == CHAIN_OF_STACK_POINTERS)
		fix_up_back_chain(code, chain, first, link);
	/* The other kernels add the link register themselves, or follow no frames of today's code.
	 */
	else if (first < chain->count && link && arch->elf_machine == EM_AARCH64 &&
		 where_link_is(rule_at(code, chain->addresses[first])) == RECOVER_SAME)
		insert_entry(chain, first + 1, link);
	for (size_t i = first + 1; i < chain->count; i++)
		chain->addresses[i] &= mask;
}

/* Whether the chain has the return address of the function at `address`. */
static bool is_chained(const struct chained_code *code, uint64_t address, bool after_call)
{
	const struct unwind_rule *rule =
		code->doubts_unlisted
			? unwind_rule_in_use(code->cache, code->space, address, after_call)
			: rule_at(code, address);

	if (rule->keeps_fp)
		return true;
	if (rule->kind >= RULE_NO_INFO)
		return rule->kind != RULE_NOT_CODE && !code->doubts_unlisted;
	switch (code->arch->chain) {
	case CHAIN_OF_FRAME_BASES:
		return rule->kind == RULE_FROM_FP;
	case CHAIN_OF_RECORDS:
		return unwind_rule_has_record(rule, code->arch);
	case CHAIN_OF_APCS_FRAMES:
		return rule->row.registers[code->arch->sp].recovery == RECOVER_AT_OFFSET &&
		       !rule->row.is_signal_frame;
	default:
		return true;
	}
}

void chain_continue(const struct chained_code *code, const struct chain *chain, size_t limit,
		    struct chain *unwound)
{
	uint64_t *frames = unwound->addresses;
	size_t next = 1;

	unwound->stop = STOP_UNKNOWN;
	for (size_t i = 0; i + 1 < unwound->count; i++) {
		if (!is_chained(code, frames[i], i))
			continue;
		/* PowerPC's kernel leaves the signal trampoline out. */
		if (code->arch->chain == CHAIN_OF_STACK_POINTERS &&
		    rule_at(code, frames[i + 1])->row.is_signal_frame)
			continue;
		/* They differ by one, except in a signal trampoline. */
		if (next == chain->count || chain->addresses[next++] - frames[i + 1] > 1)
			return;
	}
	for (; next < chain->count; next++) {
		uint64_t caller = chain->addresses[next] - 1;

		if (!is_chained(code, frames[unwound->count - 1], unwound->count > 1) ||
		    rule_at(code, caller)->kind == RULE_NOT_CODE)
			return;
		if (unwound->count == limit) {
			unwound->stop = STOP_DEPTH_LIMIT;
			return;
		}
		frames[unwound->count++] = caller;
	}
	unwound->stop = chain->stop;
}
