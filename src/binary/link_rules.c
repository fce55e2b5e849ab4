/* Instructions are aligned on these architectures. So an odd address is a return address less one,
 * where tables can be trusted, and an even one is where code was interrupted. */
#include "binary/image_rules.h"

#include "binary/elf_symbols.h"
#include "binary/names.h"
#include "binary/plt.h"
#include "unwind/link_code.h"
#include "unwind/read_ahead.h"

/* Sets the lowest bit of the address of Thumb code. No register that is sampled tells which it is.
 */
static bool add_mode(struct image *image, struct code_place place, uint64_t *address)
{
	if (!image->arch->has_thumb)
		return true;

	struct symbol_place symbol = names_symbol_at(image->binary, place.offset);
	enum arm_mode mode = symbol.arm_mode != MODE_UNCLEAR
				     ? symbol.arm_mode
				     : code_reader_arm_mode(&image->reader, *address);

	/* At a return address, the call before it can tell. */
	if (mode == MODE_UNCLEAR && place.address & 1) {
		bool thumb = link_code_ends_with_call(&image->reader, *address | 1);

		if (thumb != link_code_ends_with_call(&image->reader, *address))
			mode = thumb ? MODE_THUMB : MODE_ARM;
	}
	*address |= mode == MODE_THUMB;
	return mode != MODE_UNCLEAR;
}

bool link_rules_follows_call(struct image *image, struct code_place place)
{
	uint64_t address = place.address;

	return !(address & 1) &&
	       add_mode(image, (struct code_place){ place.offset - 1, address - 1 }, &address) &&
	       link_code_ends_with_call(&image->reader, address);
}

static bool is_entry_code(struct image *image, uint64_t address)
{
	uint64_t entry = elf_symbols_entry_of(image->code, image->code->header.e_entry);

	return entry && (entry & ~UINT64_C(1)) <= address &&
	       address < (link_code_end_of_entry(&image->reader, entry) & ~UINT64_C(1));
}

/* A function that calls another has stored its caller's sp and its own return address. */
static void follow_back_chain(const struct arch *arch, struct frame_row *row)
{
	row->cfa = (struct register_rule){ .recovery = RECOVER_AT_OFFSET };
	row->cfa_register = arch->sp;
	row->return_register = arch->link;
	row->registers[arch->link] =
		(struct register_rule){ .recovery = RECOVER_AT_OFFSET, .number = arch->link_slot };
}

static bool find_row_at_call(void *context, uint64_t return_address, struct frame_row *row)
{
	struct image *image = context;
	const struct arch *arch = image->arch;
	uint64_t address = (return_address & ~UINT64_C(1)) - 1;
	bool has_back_chain = arch->chain == CHAIN_OF_STACK_POINTERS;
	struct fde fde;

	if (unwind_tables_find(&image->tables, address, row, &fde)) {
		/* A leaf may have saved the frame pointer below sp, where no copy reaches. */
		if (has_back_chain && row->cfa_register == arch->fp &&
		    row->cfa.recovery == RECOVER_IS_OFFSET)
			follow_back_chain(arch, row);
		return true;
	}
	if (link_code_ends_thread(&image->reader, return_address) ||
	    is_entry_code(image, address)) {
		frame_row_of_root(row, arch);
		return true;
	}
	if (has_back_chain) {
		*row = (struct frame_row){ 0 };
		row->registers[arch->fp].recovery = RECOVER_UNDEFINED;
		follow_back_chain(arch, row);
		return true;
	}
	/* An entry that saves no return address is that of some function before this one. */
	return unwind_tables_find_in_exidx(&image->tables, address, row) &&
	       row->registers[row->return_register].recovery == RECOVER_AT_OFFSET;
}

static bool infer(struct image *image, uint64_t pc, bool after_call, struct frame_row *row)
{
	return read_ahead(&image->reader, &(struct call_rows){ image, find_row_at_call }, pc,
			  after_call, row);
}

static bool starts_function(struct image *image, uint64_t pc)
{
	uint64_t address = pc & ~UINT64_C(1);

	return unwind_tables_next_loaded_start(&image->tables, address - 1) == address;
}

static bool returns_from_signal(struct image *image, uint64_t pc, struct frame_row *row)
{
	return link_code_returns_from_signal(&image->reader, pc, !starts_function(image, pc), row);
}

static void set_inferred(struct unwind_rule *rule, const struct arch *arch)
{
	unwind_rule_reduce(rule, arch);
	if (rule->kind != RULE_ROOT)
		rule->kind = RULE_INFERRED;
}

static void decode_at_call(struct image *image, uint64_t pc, struct unwind_rule *rule)
{
	bool follows_call = link_code_ends_with_call(&image->reader, pc);
	struct frame_row row;

	if (find_row_at_call(image, pc, &row)) {
		rule->row = row;
		unwind_rule_reduce(rule, image->arch);
	} else if (follows_call && infer(image, pc, true, &rule->row)) {
		set_inferred(rule, image->arch);
	}
	rule->planted = !follows_call &&
			(returns_from_signal(image, pc, &row) || starts_function(image, pc));
}

/* A function that never makes a frame has the same row everywhere. */
static bool is_listed_as_frameless(struct image *image, uint64_t address, struct frame_row *row)
{
	struct frame_row listed;

	frame_row_of_frameless_code(row, image->arch, 0);
	return unwind_tables_find_in_exidx(&image->tables, address, &listed) &&
	       listed.cfa_register == image->arch->sp && !listed.cfa.number;
}

static void decode_interrupted(struct image *image, uint64_t address, uint64_t pc,
			       struct unwind_rule *rule)
{
	struct frame_row row;
	struct fde fde;
	bool listed = unwind_tables_find(&image->tables, address, &row, &fde);

	if (returns_from_signal(image, pc, &row)) {
		rule->row = row;
		rule->kind = RULE_FROM_ROW;
	} else if (listed) {
		rule->row = row;
		if (!row.is_signal_frame && !frame_row_is_root(&row) &&
		    infer(image, pc, false, &row))
			rule->row = row;
		unwind_rule_reduce(rule, image->arch);
	} else if (is_entry_code(image, address)) {
		rule->kind = RULE_ROOT;
	} else if (infer(image, pc, false, &row) || is_listed_as_frameless(image, address, &row)) {
		rule->row = row;
		set_inferred(rule, image->arch);
	}
	if (rule->kind != RULE_NO_INFO && rule->kind != RULE_ROOT &&
	    link_code_is_in_clone(&image->reader, pc))
		rule->kind = RULE_CLONE;
}

void link_rules_decode(struct image *image, struct code_place place, struct unwind_rule *rule)
{
	bool at_call = place.address & 1;
	uint64_t pc = place.address + at_call;
	struct frame_row row;
	struct stub stub;
	struct fde fde;

	rule->kind = RULE_NO_INFO;
	if (!at_call && plt_follow(image->code, &image->reader, pc, &stub)) {
		frame_row_of_frameless_code(&rule->row, image->arch, 0);
		if (!stub.is_binder || pc == stub.start)
			rule->kind = RULE_FROM_ROW;
	} else if (!add_mode(image, place, &pc)) {
		if (unwind_tables_find(&image->tables, place.address, &row, &fde)) {
			rule->row = row;
			unwind_rule_reduce(rule, image->arch);
		}
	} else if (at_call) {
		decode_at_call(image, pc, rule);
	} else {
		decode_interrupted(image, place.address, pc, rule);
	}
}
