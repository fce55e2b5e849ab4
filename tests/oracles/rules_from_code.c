/* Compares the rules that plumb reads from the code with the compiler's tables, at every
 * instruction:
 *
 *      rules_from_code WITH_TABLES WITHOUT_THEM LEAST_PERCENT_KNOWN
 */
#include "base/sort.h"
#include "binary/files/locate.h"
#include "binary/image/image.h"
#include "binary/rules/rule_sources.h"
#include "binary/rules/rules.h"
#include "subject.h"
#include "unwind/infer/symbolic.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_SHOWN = 20, FEWEST_COMPARED = 4000, MOST_COMPARED = 40000 };

/* Tables have mistakes too, in hand-written code and between two steps of an epilogue. */
enum { INSTRUCTIONS_FOR_EACH_DIFFERENCE = 1000 };

/* ARM's symbols $a, $t and $d say where each kind of code, or data, starts. */
struct mark {
	uint64_t address;
	char kind;
};

struct tally {
	size_t compared, known, differing;
};

struct comparison {
	struct subject truth, bare;
	ARRAY(struct mark) marks;
	size_t next_mark;
	struct tally interrupted, at_calls;
};

static void read_marks(struct comparison *comparison)
{
	const struct elf_file *file = locate_part(comparison->truth.binary, PART_SYMBOLS);
	struct elf_section table;
	GElf_Sym symbol;

	if (!file || file->header.e_machine != EM_ARM ||
	    !elf_file_find_section(file, ".symtab", &table))
		return;
	for (int i = 0; gelf_getsym(elf_getdata(table.handle, NULL), i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, table.header.sh_link, symbol.st_name);

		if (name[0] == '$')
			array_push(&comparison->marks, (struct mark){ symbol.st_value, name[1] });
	}
	sort_by_leading_u64(comparison->marks.items, comparison->marks.count, sizeof(struct mark));
}

static char kind_at(struct comparison *comparison, uint64_t address)
{
	size_t *next = &comparison->next_mark;

	while (*next < comparison->marks.count && comparison->marks.items[*next].address <= address)
		++*next;
	if (!*next)
		return 'a';
	return comparison->marks.items[*next - 1].kind;
}

/* For a while, a register is both still in place and saved, and a frame has two bases. */
static bool contradicts(const struct frame_row *ours, const struct frame_row *theirs,
			uint64_t registers)
{
	if (ours->cfa_register == theirs->cfa_register &&
	    ours->cfa.recovery == theirs->cfa.recovery && ours->cfa.number != theirs->cfa.number)
		return true;
	for (; registers; registers &= registers - 1) {
		const struct register_rule *a = &ours->registers[__builtin_ctzll(registers)];
		const struct register_rule *b = &theirs->registers[__builtin_ctzll(registers)];

		if (a->recovery == RECOVER_AT_OFFSET && b->recovery == RECOVER_AT_OFFSET &&
		    a->number != b->number)
			return true;
	}
	return false;
}

/* On x86, an address alone does not show whether it is in a call. */
static const struct unwind_rule *rule_from_code(struct binary *bare, uint64_t offset, bool at_call)
{
	const struct unwind_rule *rule = rules_at(bare, offset);
	const struct unwind_rule *inferred =
		rule->kind == RULE_NO_INFO ? rules_infer(bare, offset, at_call) : NULL;

	return inferred ? inferred : rule;
}

static void compare_at(struct comparison *comparison, struct place place, struct tally *tally)
{
	struct image *image = comparison->truth.binary->image;
	struct frame_row theirs;
	struct fde fde;

	if (!unwind_tables_find(&image->tables, place.address, &theirs, &fde) ||
	    theirs.is_signal_frame || frame_row_is_root(&theirs))
		return;

	const struct unwind_rule *ours = rule_from_code(comparison->bare.binary, place.offset,
							tally == &comparison->at_calls);
	const struct arch *arch = image->arch;

	tally->compared++;
	if (ours->kind >= RULE_NO_INFO)
		return;
	tally->known++;
	if ((ours->kind == RULE_ROOT ||
	     contradicts(&ours->row, &theirs,
			 REGISTER_BIT(arch->fp) | REGISTER_BIT(theirs.return_register))) &&
	    tally->differing++ < MOST_SHOWN)
		printf("%#" PRIx64 ": the code gives r%u%+d, and the table r%u%+d\n", place.address,
		       ours->row.cfa_register, ours->row.cfa.number, theirs.cfa_register,
		       theirs.cfa.number);
}

static uint64_t rest_of_function(struct comparison *comparison, uint64_t address)
{
	struct frame_row row;
	struct fde fde;

	return unwind_tables_find(&comparison->truth.binary->image->tables, address, &row, &fde)
		       ? fde.end - address
		       : 0;
}

/* i386 is padded with these. */
static bool adds_nothing(const struct sum *sum)
{
	return sum->to != NO_REGISTER && sum->to == sum->from && sum->other == NO_REGISTER &&
	       !sum->constant;
}

static void compare_all(struct comparison *comparison)
{
	struct code_reader *reader = &comparison->truth.binary->image->reader;
	bool can_be_reached = true;

	for (uint64_t at = 0; at < comparison->truth.code_size &&
			      comparison->interrupted.compared < MOST_COMPARED;) {
		struct place place = subject_place(&comparison->truth, at);
		char kind = kind_at(comparison, place.address);

		code_reader_allow(reader);

		struct instruction instruction =
			code_reader_decode(reader, place.address | (kind == 't'));
		bool does_nothing =
			instruction.flow == FLOW_ON &&
			(!instruction_outputs(&instruction) || adds_nothing(&instruction.sum)) &&
			!instruction.transfer.count;

		at += kind == 'd' ? 1 : instruction.size;
		if (instruction.flow == FLOW_STOP && reader->arch->elf_machine == EM_PPC64)
			at += rest_of_function(comparison,
					       place.address + 4); /* a traceback table */
		/* Padding follows jumps, and calls that never return. */
		if (kind == 'd' || instruction.flow == FLOW_STOP ||
		    (does_nothing && !can_be_reached))
			continue;
		compare_at(comparison, place, &comparison->interrupted);
		if (instruction.flow == FLOW_CALL)
			compare_at(comparison, subject_place(&comparison->truth, at - 1),
				   &comparison->at_calls);
		can_be_reached = instruction.flow == FLOW_ON;
	}
}

static bool report(const char *title, const struct tally *tally, double least_percent)
{
	double percent = 100.0 * (double)tally->known / (double)tally->compared;

	printf("%s: %zu compared, %.2f%% known, %zu differ\n", title, tally->compared, percent,
	       tally->differing);
	return tally->differing <= tally->compared / INSTRUCTIONS_FOR_EACH_DIFFERENCE &&
	       percent >= least_percent;
}

int main(int argc, char **argv)
{
	struct comparison comparison = { 0 };

	if (argc != 4 || !subject_open(&comparison.truth, argv[1]) ||
	    !subject_open(&comparison.bare, argv[2]))
		return EXIT_FAILURE;
	image_next_function(comparison.truth.binary, 0); /* opens it */
	read_marks(&comparison);
	compare_all(&comparison);

	bool holds = report("instructions", &comparison.interrupted, strtod(argv[3], NULL));

	holds &= report("calls", &comparison.at_calls, strtod(argv[3], NULL));
	array_free(&comparison.marks);
	subject_close(&comparison.truth);
	subject_close(&comparison.bare);
	return !holds || comparison.interrupted.compared < FEWEST_COMPARED;
}
