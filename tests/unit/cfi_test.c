#include "testing.h"

#include "encoder.h"
#include "unwind/tables/cfi_program.h"
#include "unwind/tables/cfi_table.h"
#include "unwind/tables/row_step.h"

#include <dwarf.h>
#include <elf.h>

enum { RBX = 3, RBP = 6, RSP = 7, RIP = 16 };
enum { FUNCTION = 0x1000, FUNCTION_SIZE = 0x20000, HEADER = 0x80000, FRAMES = 0x90000 };
enum layout { EH_FRAME, EH_FRAME_WITH_HEADER, DEBUG_FRAME, DEBUG_FRAME_64, LAYOUT_COUNT };

struct program {
	const uint8_t *bytes;
	size_t size;
};

#define PROGRAM(...)                                                                               \
	(struct program)                                                                           \
	{                                                                                          \
		(const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })               \
	}

/* The sections for one function. */
struct sections {
	enum layout layout;
	struct encoder frames, header;
};

static size_t start_entry(struct sections *sections, uint64_t id)
{
	size_t width = sections->layout == DEBUG_FRAME_64 ? 8 : 4;

	if (width == 8)
		encode(&sections->frames, UINT32_MAX, 4);

	size_t size_field = encode(&sections->frames, 0, width);

	encode(&sections->frames, id, width);
	return size_field;
}

static void end_entry(struct sections *sections, size_t size_field, struct program program)
{
	size_t width = sections->layout == DEBUG_FRAME_64 ? 8 : 4;
	struct encoder *out = &sections->frames;

	buffer_add(&out->bytes, program.bytes, program.size);
	encode_at(out, size_field, out->bytes.count - size_field - width, width);
}

static void encode_header(struct encoder *out, size_t fde_offset)
{
	encode(out, 1, 1);
	encode(out, DW_EH_PE_pcrel | DW_EH_PE_sdata4, 1);
	encode(out, DW_EH_PE_udata4, 1);
	encode(out, DW_EH_PE_datarel | DW_EH_PE_sdata4, 1);
	encode(out, FRAMES - (HEADER + 4), 4);
	encode(out, 1, 4);
	encode(out, (uint32_t)(FUNCTION - HEADER), 4);
	encode(out, FRAMES + fde_offset - HEADER, 4);
}

/* The CIE says what x86-64's do: the CFA is rsp + 8, and offsets count in steps of -8. */
static struct sections start_sections(enum layout layout, bool big_endian)
{
	struct sections sections = { layout,
				     { .big_endian = big_endian },
				     { .big_endian = big_endian } };
	struct encoder *out = &sections.frames;
	bool loaded = layout < DEBUG_FRAME;
	struct program fields =
		loaded ? PROGRAM(1, 'z', 'R', 0, 1, 0x78, RIP, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4)
		       : PROGRAM(4, 0, 8, 0, 1, 0x78, RIP);
	size_t entry = start_entry(&sections, loaded ? 0 : UINT64_MAX);

	buffer_add(&out->bytes, fields.bytes, fields.size);
	end_entry(&sections, entry, PROGRAM(DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RIP, 1));
	encode_header(&sections.header, out->bytes.count);
	return sections;
}

static void add_function(struct sections *sections, uint64_t size, struct program program)
{
	struct encoder *out = &sections->frames;
	bool loaded = sections->layout < DEBUG_FRAME;
	size_t entry = start_entry(sections, loaded ? out->bytes.count + 4 : 0);

	encode(out, loaded ? FUNCTION - (FRAMES + out->bytes.count) : FUNCTION, loaded ? 4 : 8);
	encode(out, size, loaded ? 4 : 8);
	if (loaded)
		encode(out, 0, 1);
	end_entry(sections, entry, program);
}

static struct sections build(enum layout layout, bool big_endian, struct program program)
{
	struct sections sections = start_sections(layout, big_endian);

	add_function(&sections, FUNCTION_SIZE, program);
	return sections;
}

static void free_sections(struct sections *sections)
{
	array_free(&sections->frames.bytes);
	array_free(&sections->header.bytes);
}

static bool find_row(const struct sections *sections, uint64_t address, struct frame_row *row)
{
	struct cfi_section frames = { .bytes = encoder_cursor(&sections->frames),
				      .address = FRAMES,
				      .is_debug_frame = sections->layout >= DEBUG_FRAME,
				      .word_size = 8 };
	struct cfi_section header = { .bytes = encoder_cursor(&sections->header),
				      .address = HEADER,
				      .word_size = 8 };
	struct cfi_table table;
	struct fde fde;

	cfi_table_init(&table, &frames, sections->layout == EH_FRAME_WITH_HEADER ? &header : NULL);

	bool found = cfi_table_find(&table, address, &fde) &&
		     cfi_program_run(&frames, &fde, address, row);

	cfi_table_free(&table);
	return found;
}

static struct frame_row row_at(const struct sections *sections, uint64_t offset)
{
	struct frame_row row;

	expect(find_row(sections, FUNCTION + offset, &row), "no row at +%llu",
	       (unsigned long long)offset);
	return row;
}

static void check_rule(struct register_rule rule, enum recovery recovery, int32_t number)
{
	assert_int_equal(rule.recovery, recovery);
	assert_int_equal(rule.number, number);
}

static void check_frame(struct frame_row row, uint32_t base, int32_t size, int32_t fp_offset)
{
	assert_int_equal(row.cfa_register, base);
	check_rule(row.cfa, RECOVER_IS_OFFSET, size);
	check_rule(row.registers[row.return_register], RECOVER_AT_OFFSET, -8);
	check_rule(row.registers[RBP], fp_offset ? RECOVER_AT_OFFSET : RECOVER_SAME, fp_offset);
}

/* push %rbp; mov %rsp,%rbp; then a return at +14, and more code after it. */
static const uint8_t ordinary_bytes[] = {
	DW_CFA_advance_loc | 1,
	DW_CFA_def_cfa_offset,
	16,
	DW_CFA_offset | RBP,
	2,
	DW_CFA_advance_loc | 3,
	DW_CFA_def_cfa_register,
	RBP,
	DW_CFA_advance_loc1,
	10,
	DW_CFA_remember_state,
	DW_CFA_def_cfa,
	RSP,
	8,
	DW_CFA_restore | RBP,
	DW_CFA_advance_loc | 1,
	DW_CFA_restore_state,
};
static const struct program ordinary = { ordinary_bytes, sizeof ordinary_bytes };

TEST(follows_a_function_in_every_layout_and_byte_order)
{
	for (unsigned variant = 0; variant < 2 * LAYOUT_COUNT; variant++) {
		struct sections sections = build(variant / 2, variant % 2, ordinary);
		struct frame_row row;

		assert_false(find_row(&sections, FUNCTION - 1, &row));
		check_frame(row_at(&sections, 0), RSP, 8, 0);
		check_frame(row_at(&sections, 1), RSP, 16, -16);
		check_frame(row_at(&sections, 3), RSP, 16, -16);
		check_frame(row_at(&sections, 4), RBP, 16, -16);
		check_frame(row_at(&sections, 14), RSP, 8, 0);
		check_frame(row_at(&sections, 15), RBP, 16, -16);
		check_frame(row_at(&sections, FUNCTION_SIZE - 1), RBP, 16, -16);
		assert_false(find_row(&sections, FUNCTION + FUNCTION_SIZE, &row));
		free_sections(&sections);
	}
}

TEST(finds_a_function_whose_header_lists_an_empty_one_in_its_place)
{
	struct sections sections = start_sections(EH_FRAME_WITH_HEADER, false);

	add_function(&sections, 0, PROGRAM(DW_CFA_nop));
	add_function(&sections, 0, PROGRAM(DW_CFA_nop));
	add_function(&sections, FUNCTION_SIZE, ordinary);
	check_frame(row_at(&sections, 4), RBP, 16, -16);
	free_sections(&sections);
}

TEST(reads_each_way_to_recover_a_register)
{
	const struct {
		struct program program;
		enum recovery recovery;
		int32_t number;
	} cases[] = {
		{ PROGRAM(DW_CFA_offset_extended, RBX, 3), RECOVER_AT_OFFSET, -24 },
		{ PROGRAM(DW_CFA_offset_extended_sf, RBX, 0x7f), RECOVER_AT_OFFSET, 8 },
		{ PROGRAM(DW_CFA_GNU_negative_offset_extended, RBX, 2), RECOVER_AT_OFFSET, 16 },
		{ PROGRAM(DW_CFA_val_offset, RBX, 1), RECOVER_IS_OFFSET, -8 },
		{ PROGRAM(DW_CFA_val_offset_sf, RBX, 0x7e), RECOVER_IS_OFFSET, 16 },
		{ PROGRAM(DW_CFA_register, RBX, 12), RECOVER_IN_REGISTER, 12 },
		{ PROGRAM(DW_CFA_GNU_args_size, 16, DW_CFA_undefined, RBX), RECOVER_UNDEFINED, 0 },
		{ PROGRAM(DW_CFA_undefined, RBX, DW_CFA_same_value, RBX), RECOVER_SAME, 0 },
		{ PROGRAM(DW_CFA_undefined, RBX, DW_CFA_restore_extended, RBX), RECOVER_SAME, 0 },
		{ PROGRAM(DW_CFA_expression, RBX, 2, DW_OP_breg7, 0), RECOVER_AT_EXPRESSION, 2 },
		{ PROGRAM(DW_CFA_val_expression, RBX, 1, DW_OP_lit0), RECOVER_IS_EXPRESSION, 1 },
		{ PROGRAM(DW_CFA_offset | (REGISTER_COUNT + RBX), 2), RECOVER_SAME, 0 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct sections sections = build(EH_FRAME, false, cases[i].program);

		check_rule(row_at(&sections, 0).registers[RBX], cases[i].recovery, cases[i].number);
		free_sections(&sections);
	}
}

TEST(takes_long_steps_and_factored_frame_sizes)
{
	struct sections sections =
		build(DEBUG_FRAME, false,
		      PROGRAM(DW_CFA_advance_loc2, 0, 1, DW_CFA_def_cfa_offset_sf, 0x7c,
			      DW_CFA_advance_loc4, 0, 0, 1, 0, DW_CFA_def_cfa_sf, RBX, 0x7e,
			      DW_CFA_set_loc, 0, 0, 2, 0, 0, 0, 0, 0, DW_CFA_def_cfa_offset, 64));

	check_frame(row_at(&sections, 0xff), RSP, 8, 0);
	check_frame(row_at(&sections, 0x100ff), RSP, 32, 0);
	check_frame(row_at(&sections, 0x10100), RBX, 16, 0);
	check_frame(row_at(&sections, 0x20000 - FUNCTION), RBX, 64, 0);
	free_sections(&sections);
}

TEST(refuses_malformed_instructions)
{
	uint8_t endless_remembering[1000];

	memset(endless_remembering, DW_CFA_remember_state, sizeof endless_remembering);

	const struct program cases[] = {
		PROGRAM(DW_CFA_restore_state),
		PROGRAM(DW_CFA_def_cfa, RSP),
		PROGRAM(DW_CFA_def_cfa_offset, 0x80, 0x80, 0x80, 0x80, 0x10),
		PROGRAM(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 0),
		PROGRAM(DW_CFA_high_user, 0, 0),
		{ endless_remembering, sizeof endless_remembering },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct sections sections = build(EH_FRAME, false, cases[i]);
		struct frame_row row;

		expect(!find_row(&sections, FUNCTION, &row), "case %zu was accepted", i);
		free_sections(&sections);
	}
}

TEST(a_section_cut_anywhere_gives_no_row)
{
	for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++) {
		struct sections sections = build(layout, false, ordinary);
		struct frame_row row;

		while (sections.frames.bytes.count--)
			assert_false(find_row(&sections, FUNCTION, &row));
		free_sections(&sections);
	}
}

static void check_lies_within(struct register_rule rule, const struct buffer *section)
{
	if (rule.recovery == RECOVER_AT_EXPRESSION || rule.recovery == RECOVER_IS_EXPRESSION)
		assert_true(rule.number >= 0 && rule.expression >= section->items &&
			    rule.expression + rule.number <= section->items + section->count);
}

/* Returns whether there was a row. */
static bool use_any_row(const struct sections *sections, uint64_t address)
{
	static const uint8_t memory[64];
	struct stack_copy stack = { .bytes = cursor_over(memory, sizeof memory, false) };
	struct registers registers = { .known = UINT32_MAX }, caller;
	struct frame_state frame = { arch_of_elf(EM_X86_64), &registers, &stack };
	struct unwind_rule rule = { 0 };

	if (!find_row(sections, address, &rule.row))
		return false;
	assert_true(rule.row.return_register < REGISTER_COUNT);
	check_lies_within(rule.row.cfa, &sections->frames.bytes);
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		check_lies_within(rule.row.registers[i], &sections->frames.bytes);
	unwind_rule_reduce(&rule, frame.arch);
	if (row_step(&rule.row, &frame, &caller) == EVALUATED)
		assert_true(register_is_known(&caller, RSP));
	return true;
}

/* With no room to spare after it, a read past the end is one that a sanitizer sees. */
static void corrupt(struct random *random, struct buffer *bytes)
{
	bytes->items = reallocate(bytes->items, bytes->count, 1);
	bytes->capacity = bytes->count;
	if (random_below(random, 2))
		random_fill(random, bytes->items + random_below(random, bytes->count), 1);
}

TEST(random_bytes_give_a_usable_row_or_none)
{
	enum { ROUNDS = 30000 };
	struct random random = { 1 };
	size_t rows = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		uint8_t bytes[12];

		/* Most of the instructions with operands are small numbers. */
		for (size_t i = 0; i < sizeof bytes; i++)
			bytes[i] = (uint8_t)random_below(&random, i % 4 == 3 ? 256 : 0x17);

		struct sections sections = build(round % LAYOUT_COUNT, random_below(&random, 2),
						 (struct program){ bytes, sizeof bytes });

		corrupt(&random, &sections.frames.bytes);
		corrupt(&random, &sections.header.bytes);
		rows += use_any_row(&sections, FUNCTION + random_below(&random, 300));
		free_sections(&sections);
	}
	assert_in_range(rows, ROUNDS / 20, ROUNDS - ROUNDS / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(follows_a_function_in_every_layout_and_byte_order),
		cmocka_unit_test(finds_a_function_whose_header_lists_an_empty_one_in_its_place),
		cmocka_unit_test(reads_each_way_to_recover_a_register),
		cmocka_unit_test(takes_long_steps_and_factored_frame_sizes),
		cmocka_unit_test(refuses_malformed_instructions),
		cmocka_unit_test(a_section_cut_anywhere_gives_no_row),
		cmocka_unit_test(random_bytes_give_a_usable_row_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
