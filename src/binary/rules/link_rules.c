/* Instructions are aligned on these architectures. So an odd address is a return address less one,
 * where tables can be trusted, and an even one is where code was interrupted. */
#include "binary/rules/rule_sources.h"

#include "binary/elf/elf_symbols.h"
#include "binary/elf/plt.h"
#include "binary/symbols/symbolize.h"
#include "unwind/infer/arm_layout.h"
#include "unwind/infer/code_paths.h"
#include "unwind/infer/link_code.h"
#include "unwind/infer/prologue.h"
#include "unwind/infer/throwing.h"

/* Sets the lowest bit of the address of Thumb code. No register that is sampled tells which it is.
 */
static bool add_mode(struct image *image, struct code_place place, uint64_t *address)
{
	if (!image->arch->has_thumb)
		return true;

	struct symbol_place symbol = symbols_at(image->binary, place.offset);
	enum arm_mode mode = symbol.arm_mode != MODE_UNCLEAR
				     ? symbol.arm_mode
				     : arm_layout_mode(&image->reader, *address);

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

	code_reader_allow(&image->reader);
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

/* The table of glibc's lazy binder for arm64 leaves out the two words that the PLT has pushed. It
 * shows in a return address that is saved above the frame. */
static void fix_up_arm64_binder(const struct arch *arch, struct frame_row *row)
{
	enum { PUSHED = 16 };
	const struct register_rule *link = &row->registers[arch->link];

	if (arch->elf_machine != EM_AARCH64 || row->is_signal_frame ||
	    row->cfa.recovery != RECOVER_IS_OFFSET || row->cfa.number > INT16_MAX ||
	    link->recovery != RECOVER_AT_OFFSET || link->number != PUSHED / 2)
		return;
	row->cfa.number += PUSHED;
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		if (row->registers[i].recovery == RECOVER_AT_OFFSET &&
		    row->registers[i].number > INT16_MIN)
			row->registers[i].number -= PUSHED;
}

static bool find_row_at_call(void *context, uint64_t return_address, struct frame_row *row)
{
	struct image *image = context;
	uint64_t address = (return_address & ~UINT64_C(1)) - 1;
	struct fde fde;

	if (unwind_tables_find(&image->tables, address, row, &fde)) {
		fix_up_arm64_binder(image->arch, row);
		return true;
	}
	if (link_code_ends_thread(&image->reader, return_address) ||
	    is_entry_code(image, address)) {
		frame_row_of_root(row, image->arch);
		return true;
	}
	/* An entry that saves no return address is that of some function before this one. */
	return unwind_tables_find_in_exidx(&image->tables, address, row) &&
	       row->registers[row->return_register].recovery == RECOVER_AT_OFFSET;
}

/* On PowerPC, a function that calls has stored its caller's sp and its own return address. That is
 * better than a frame pointer, which a leaf may have saved below sp, where no copy reaches. */
static bool follow_back_chain(const struct arch *arch, bool is_listed, struct frame_row *row)
{
	if (arch->chain != CHAIN_OF_STACK_POINTERS || (is_listed && row->cfa_register != arch->fp))
		return is_listed;
	*row = (struct frame_row){ .cfa.recovery = RECOVER_AT_OFFSET,
				   .cfa_register = arch->sp,
				   .return_register = arch->link };
	for (unsigned number = 0; number < NUMBERED_REGISTERS; number++)
		row->registers[number].recovery =
			number == arch->sp ? RECOVER_SAME : RECOVER_UNDEFINED;
	row->registers[arch->link] =
		(struct register_rule){ .recovery = RECOVER_AT_OFFSET, .number = arch->link_slot };
	return true;
}

static enum path_result read_ahead(struct image *image, uint64_t pc, bool after_call,
				   struct frame_row *row)
{
	return code_paths_read_ahead(&image->reader,
				     &(struct syscall_rows){ image, find_row_at_call }, pc,
				     after_call, row);
}

static bool find_row_by_prologue(void *reader, uint64_t return_address, struct frame_row *row)
{
	return prologue_find_row(reader, return_address, row);
}

/* For code that never returns, or jumps where it cannot be followed. */
static bool read_from_start(struct image *image, struct code_place place, uint64_t pc,
			    struct frame_row *row)
{
	struct symbol_place symbol = symbols_at(image->binary, place.offset);
	struct code_reader *reader = &image->reader;

	if (symbol.name)
		return code_paths_read_from(reader, (place.address - symbol.offset) | (pc & 1), pc,
					    place.address & 1, row);
	if (place.address & 1)
		return prologue_find_row(reader, pc, row);
	return code_paths_read_ahead(reader, &(struct syscall_rows){ reader, find_row_by_prologue },
				     pc, false, row) == PATH_FOUND;
}

static bool starts_function(struct image *image, uint64_t pc)
{
	uint64_t address = pc & ~UINT64_C(1);

	return unwind_tables_next_loaded_start(&image->tables, address - 1) == address;
}

static void set_inferred(struct unwind_rule *rule, const struct arch *arch)
{
	unwind_rule_reduce(rule, arch);
	if (rule->kind != RULE_ROOT)
		rule->kind = RULE_INFERRED;
}

static void correct_listed(struct image *image, uint64_t pc, struct unwind_rule *rule)
{
	const struct arch *arch = image->arch;
	const struct frame_row listed = rule->row;
	const struct frame_row *row = &rule->row;
	enum path_result result = read_ahead(image, pc, false, &rule->row);

	if (result == PATH_LOSES_LINK)
		*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
	else if (listed.cfa_register == row->cfa_register && listed.cfa.number == row->cfa.number &&
		 !memcmp(&listed.registers[arch->link], &row->registers[arch->link],
			 sizeof *row->registers))
		unwind_rule_reduce(rule, arch);
	else
		set_inferred(rule, arch);
}

static void decode_at_call(struct image *image, struct code_place place, uint64_t pc,
			   struct unwind_rule *rule)
{
	bool follows_call = link_code_ends_with_call(&image->reader, pc);
	struct frame_row row;

	if (follow_back_chain(image->arch, find_row_at_call(image, pc, &row), &row)) {
		rule->row = row;
		if (!frame_row_keeps_link_in_place(&row, image->arch))
			unwind_rule_reduce(rule, image->arch);
	} else if (follows_call && (read_ahead(image, pc, true, &rule->row) == PATH_FOUND ||
				    read_from_start(image, place, pc, &rule->row))) {
		set_inferred(rule, image->arch);
	}
	rule->planted =
		!follows_call && (link_code_returns_from_signal(&image->reader, pc, false, &row) ||
				  starts_function(image, pc));
}

/* A function that never makes a frame has the same row everywhere. */
static bool is_listed_as_frameless(struct image *image, uint64_t address, struct frame_row *row)
{
	struct frame_row listed;

	frame_row_of_frameless_code(row, image->arch, 0);
	return unwind_tables_find_in_exidx(&image->tables, address, &listed) &&
	       listed.cfa_register == image->arch->sp && !listed.cfa.number;
}

static void decode_interrupted(struct image *image, struct code_place place, uint64_t pc,
			       struct unwind_rule *rule)
{
	uint64_t address = place.address;
	struct frame_row row;
	struct fde fde;
	bool listed = unwind_tables_find(&image->tables, address, &row, &fde);

	if (link_code_returns_from_signal(&image->reader, pc, true, &row)) {
		/* Just past a trampoline, a thread may as well be entering the next function. */
		if (starts_function(image, pc) &&
		    !link_code_returns_from_signal(&image->reader, pc, false, &row))
			return;
		rule->row = row;
		rule->kind = RULE_FROM_ROW;
	} else if (listed) {
		rule->row = row;
		unwind_rule_reduce(rule, image->arch);
		if (!row.is_signal_frame && rule->kind != RULE_ROOT)
			correct_listed(image, pc, rule);
	} else if (is_entry_code(image, address)) {
		rule->kind = RULE_ROOT;
	} else if (read_ahead(image, pc, false, &row) == PATH_FOUND ||
		   is_listed_as_frameless(image, address, &row) ||
		   read_from_start(image, place, pc, &row)) {
		rule->row = row;
		set_inferred(rule, image->arch);
	}
	if (rule->kind != RULE_NO_INFO && rule->kind != RULE_ROOT &&
	    link_code_is_in_clone(&image->reader, pc))
		rule->kind = RULE_CLONE;
}

static void decode_from_tables_alone(struct image *image, uint64_t address,
				     struct unwind_rule *rule)
{
	struct fde fde;

	*rule = (struct unwind_rule){ 0 };
	if (unwind_tables_find(&image->tables, address, &rule->row, &fde))
		unwind_rule_reduce(rule, image->arch);
	else
		*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
}

static bool is_half_switched(struct image *image, uint64_t address, uint64_t pc)
{
	struct frame_row row;
	struct fde fde;

	return unwind_tables_find(&image->tables, address, &row, &fde) &&
	       throwing_delivers(&fde, image->arch) && throwing_has_begun(&image->reader, pc);
}

/* Go's table says nothing of a function that changes stacks. */
static bool decode_go(struct image *image, uint64_t address, struct unwind_rule *rule)
{
	struct fde extent;

	if (!go_rules_decode(image, address, rule, &extent))
		return false;
	if (rule->kind == RULE_NO_INFO && !(address & 1) &&
	    read_ahead(image, address, false, &rule->row) == PATH_FOUND)
		set_inferred(rule, image->arch);
	return true;
}

void link_rules_decode(struct image *image, struct code_place place, struct unwind_rule *rule)
{
	bool at_call = place.address & 1;
	uint64_t pc = place.address + at_call;
	struct stub stub;

	code_reader_allow(&image->reader);
	rule->kind = RULE_NO_INFO;
	if (decode_go(image, place.address, rule))
		return;
	if (!at_call && plt_follow(image->code, &image->plts, &image->reader, pc, &stub)) {
		frame_row_of_frameless_code(&rule->row, image->arch, 0);
		if (!stub.is_binder || pc == stub.start)
			rule->kind = RULE_FROM_ROW;
		return;
	}

	bool knows_mode = add_mode(image, place, &pc);

	if (knows_mode && is_half_switched(image, place.address, pc))
		rule->kind = RULE_HALF_SWITCHED;
	else if (knows_mode)
		(at_call ? decode_at_call : decode_interrupted)(image, place, pc, rule);
	if (!knows_mode || !image->reader.allowance)
		decode_from_tables_alone(image, place.address, rule);
}
