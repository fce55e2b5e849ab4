#include "binary/image_rules.h"

#include "binary/names.h"
#include "binary/plt.h"
#include "unwind/x86_code.h"

/* The dynamic loader's entry code, which has no unwind information, is well under this. */
enum { LONGEST_ENTRY_CODE = 256 };

enum { MOST_SYMBOL_SEARCHES = 8 };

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

/* Whether `address` is in the stretch without unwind information that starts at the entry point. */
static bool is_entry_code(struct image *image, uint64_t address)
{
	uint64_t entry = image->code->header.e_entry;
	uint64_t end = unwind_tables_next_start(&image->tables, entry - 1);

	return entry && entry <= address && address < end && end - entry <= LONGEST_ENTRY_CODE;
}

/* Most libraries have a little start-up and exit code with no table, which in a stripped one has no
 * symbol either. Going through the symbols to see that costs a small part of sorting them. */
static bool surely_lacks_symbol(struct image *image, uint64_t address)
{
	if (image->symbol_searches == MOST_SYMBOL_SEARCHES)
		return false;
	image->symbol_searches++;
	return names_search_rules_out(image->binary, address);
}

static void describe_function(struct image *image, uint64_t offset, struct unwind_rule *rule)
{
	struct symbol_place symbol = names_symbol_at(image->binary, offset);

	if (symbol.name && symbol.offset <= UINT32_MAX) {
		rule->in_known_function = true;
		rule->function_offset = (uint32_t)symbol.offset;
		rule->sets_frame_pointer =
			inspect(image, offset - symbol.offset, x86_sets_frame_pointer);
	}
}

static void decode_unlisted(struct image *image, struct code_place place, struct unwind_rule *rule)
{
	const struct arch *arch = image->arch;
	struct stub stub;

	*rule = (struct unwind_rule){ .kind = RULE_NO_INFO };
	if (plt_follow(image->code, &image->reader, place.address, &stub)) {
		frame_row_of_frameless_code(&rule->row, arch, stub.stack_size);
		unwind_rule_reduce(rule, arch);
	} else if (inspect(image, place.offset, x86_is_in_clone)) {
		frame_row_of_frameless_code(&rule->row, arch, arch->word_size);
		rule->kind = RULE_CLONE;
	} else if (is_entry_code(image, place.address)) {
		rule->kind = RULE_ROOT;
	} else if (!surely_lacks_symbol(image, place.address)) {
		describe_function(image, place.offset, rule);
	}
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
	bool listed = unwind_tables_find(&image->tables, address, &rule->row, &fde);

	if (listed)
		unwind_rule_reduce(rule, image->arch);
	else
		decode_unlisted(image, place, rule);
	if (listed && fde.start < address && address + 1 < fde.end)
		return reach_within(&fde, address);
	if (rule->row.is_signal_frame)
		return (struct rule_reach){ 0 };
	if ((!listed || address == fde.start) &&
	    inspect(image, place.offset, x86_returns_from_signal)) {
		x86_describe_signal_frame(&rule->row);
		rule->kind = RULE_FROM_ROW;
	} else if (!listed || address + 1 == fde.end) {
		rule->planted =
			inspect(image, next, x86_returns_from_signal) ||
			(unwind_tables_next_loaded_start(&image->tables, address) == address + 1 &&
			 !inspect(image, next, x86_ends_with_call));
	}
	return (struct rule_reach){ 0 };
}
