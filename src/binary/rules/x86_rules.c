#include "binary/rules/rule_sources.h"

#include "binary/elf/plt.h"
#include "binary/symbols/symbolize.h"
#include "unwind/infer/throwing.h"
#include "unwind/infer/x86_code.h"
#include "unwind/infer/x86_paths.h"

/* The dynamic loader's entry code, which has no unwind information, is well under this. */
enum { LONGEST_ENTRY_CODE = 256 };

enum { LONGEST_CHECKED_LEAF = 4096 };

static bool inspect(const struct image *image, uint64_t offset,
		    bool (*question)(const struct code_view *code, uint64_t address))
{
	uint8_t bytes[2 * CODE_CONTEXT];
	struct code_view code = { image->arch, offset - CODE_CONTEXT, bytes, sizeof bytes };

	return image_read_around(image, offset, bytes) && question(&code, offset);
}

bool x86_rules_follows_call(struct image *image, struct code_place place)
{
	return inspect(image, place.offset, x86_ends_with_call);
}

/* Whether `address` is in the stretch without unwind information that starts at the entry point.
 * If no table follows soon, that is taken to end with its first call. */
static bool is_entry_code(struct image *image, uint64_t address)
{
	uint64_t entry = image->code->header.e_entry;

	if (!entry || address - entry >= LONGEST_ENTRY_CODE)
		return false;

	uint64_t end = unwind_tables_next_start(&image->tables, entry - 1);
	struct instruction instruction = { .flow = FLOW_ON };

	if (end - entry <= LONGEST_ENTRY_CODE)
		return address < end;
	for (end = entry; end <= address && instruction.flow == FLOW_ON; end += instruction.size)
		instruction = code_reader_decode(&image->reader, end);
	return address < end;
}

static void decode_unlisted(struct image *image, struct code_place place, struct unwind_rule *rule)
{
	const struct arch *arch = image->arch;
	struct stub stub;

	*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
	if (plt_follow(image->code, &image->plts, &image->reader, place.address, &stub)) {
		frame_row_of_frameless_code(&rule->row, arch, stub.stack_size);
		unwind_rule_reduce(rule, arch);
	} else if (inspect(image, place.offset, x86_is_in_clone)) {
		frame_row_of_frameless_code(&rule->row, arch, arch->word_size);
		rule->kind = RULE_CLONE;
	} else if (inspect(image, place.offset, x86_is_past_signal_return)) {
		x86_describe_signal_frame(&rule->row);
		rule->kind = RULE_FROM_ROW;
	} else if (is_entry_code(image, place.address)) {
		rule->kind = RULE_ROOT;
	} else if (x86_paths_ends_in_trap(&image->reader, place.address + 1, 1)) {
		rule->never_returns = inspect(image, place.offset + 1, x86_ends_with_call);
		rule->planted = !rule->never_returns;
	}
}

/* Assembly often has an entry that says nothing, which stands for a function without a frame. */
static bool is_empty_and_wrong(struct image *image, const struct fde *fde,
			       const struct unwind_rule *rule)
{
	uint64_t size = fde->end - fde->start;

	return fde->row_start == fde->start && fde->row_end == fde->end &&
	       rule->kind == RULE_FROM_SP && rule->cfa_offset == image->arch->word_size &&
	       x86_paths_moves_sp(
		       &image->reader, fde->start,
		       fde->start + (size < LONGEST_CHECKED_LEAF ? size : LONGEST_CHECKED_LEAF));
}

static bool decode_listed(struct image *image, struct code_place place, struct unwind_rule *rule,
			  struct fde *fde)
{
	if (go_rules_decode(image, place.address, rule, fde))
		return true;
	if (!unwind_tables_find(&image->tables, place.address, &rule->row, fde))
		return false;
	unwind_rule_reduce(rule, image->arch);
	if (is_empty_and_wrong(image, fde, rule))
		*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
	else if (throwing_delivers(fde, image->arch) &&
		 throwing_has_begun(&image->reader, place.address + inspect(image, place.offset + 1,
									    x86_ends_with_call)))
		*rule = (struct unwind_rule){ .kind = RULE_HALF_SWITCHED };
	return true;
}

/* Only at its two ends can a listed function turn out to be more than its table says. */
static struct rule_reach reach_within(const struct fde *fde, uint64_t address)
{
	uint64_t first = fde->row_start + (fde->row_start == fde->start);
	uint64_t last = fde->row_end - 1 - (fde->row_end == fde->end);

	return (struct rule_reach){ address - first, last - address };
}

struct rule_reach x86_rules_decode(struct image *image, struct code_place place,
				   struct unwind_rule *rule)
{
	uint64_t address = place.address, next = place.offset + 1;
	struct fde fde;

	code_reader_allow(&image->reader);

	bool listed = decode_listed(image, place, rule, &fde);

	if (!listed)
		decode_unlisted(image, place, rule);
	if (listed && fde.start < address && address + 1 < fde.end)
		return throwing_delivers(&fde, image->arch) ? (struct rule_reach){ 0 }
							    : reach_within(&fde, address);
	if (rule->row.is_signal_frame)
		return (struct rule_reach){ 0 };
	if ((!listed || address == fde.start) &&
	    inspect(image, place.offset, x86_returns_from_signal)) {
		x86_describe_signal_frame(&rule->row);
		rule->kind = RULE_FROM_ROW;
	} else if (!listed || address + 1 == fde.end) {
		rule->planted |=
			inspect(image, next, x86_returns_from_signal) ||
			(unwind_tables_next_loaded_start(&image->tables, address) == address + 1 &&
			 !inspect(image, next, x86_ends_with_call));
	}
	return (struct rule_reach){ 0 };
}

/* The part of a function that the compiler has moved out of the way is entered with a frame. */
static void find_function(struct image *image, struct code_place inside,
			  struct x86_question *question)
{
	struct unwind_rule listed;
	struct fde fde;

	if (go_rules_decode(image, inside.address, &listed, &fde) ||
	    unwind_tables_find(&image->tables, inside.address, &listed.row, &fde)) {
		question->start = fde.start;
		question->end = fde.end;
		return;
	}

	struct symbol_place symbol = image_symbol_at(image, inside);

	question->may_search = !symbol.name;
	if (symbol.name && !strstr(symbol.name, ".cold")) {
		question->start = inside.address - symbol.offset;
		question->end = question->start + symbol.size;
	}
}

uint64_t x86_rules_function_start(struct image *image, struct code_place inside)
{
	struct x86_question question = { 0 };

	find_function(image, inside, &question);
	return question.start;
}

/* Then the function's bounds add nothing, and finding them can take sorting all symbols. */
static bool returns_at_once(struct image *image, uint64_t pc)
{
	enum { MOST_INSTRUCTIONS = 8 };
	struct instruction instruction = { .flow = FLOW_ON };

	for (int i = 0; i < MOST_INSTRUCTIONS && instruction.flow == FLOW_ON;
	     i++, pc += instruction.size)
		instruction = code_reader_decode(&image->reader, pc);
	return instruction.flow == FLOW_JUMP_TO_REGISTER &&
	       instruction.jump_register == image->arch->pc;
}

bool x86_rules_infer(struct image *image, struct code_place inside, bool after_call,
		     struct unwind_rule *rule)
{
	struct x86_question question = { .pc = inside.address + after_call,
					 .after_call = after_call };

	code_reader_allow(&image->reader);
	*rule = (struct unwind_rule){ 0 };
	if (after_call || !returns_at_once(image, question.pc) ||
	    !x86_paths_find_row(&image->reader, question, &rule->row)) {
		find_function(image, inside, &question);
		*rule = (struct unwind_rule){ 0 };
		if (!x86_paths_find_row(&image->reader, question, &rule->row))
			return false;
	}
	unwind_rule_reduce(rule, image->arch);
	return true;
}
