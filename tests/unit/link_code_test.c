#include "encoder.h"
#include "testing.h"

#include "unwind/infer/code_paths.h"
#include "unwind/infer/link_code.h"
#include "unwind/infer/prologue.h"
#include "unwind/tables/exidx.h"

#include <elf.h>

enum { START = 0x10000, SP = 13, LINK = 14 };

static size_t read_buffer(void *context, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct buffer *code = context;

	if (address - START >= code->count)
		return 0;
	size = size_min(size, code->count - (size_t)(address - START));
	memcpy(bytes, code->items + (address - START), size);
	return size;
}

static struct code_reader reader_over(struct buffer *code, uint16_t elf_machine)
{
	struct code_reader reader = { arch_of_elf(elf_machine), .context = code,
				      .read = read_buffer };

	code_reader_allow(&reader);
	return reader;
}

static bool no_table(void *context, uint64_t address, struct frame_row *row)
{
	(void)context;
	(void)address;
	(void)row;
	return false;
}

static const struct syscall_rows no_rows = { NULL, no_table };

/* The frame at `offset` in Thumb code: its size, or -1 if it is not found. */
static int32_t thumb_frame(struct literal bytes, uint64_t offset, bool after_call)
{
	struct buffer code = { 0 };
	struct frame_row row;

	buffer_add(&code, bytes.bytes, bytes.size);

	struct code_reader reader = reader_over(&code, EM_ARM);
	uint64_t address = (START + offset) | 1;
	bool found =
		code_paths_read_ahead(&reader, &no_rows, address, after_call, &row) == PATH_FOUND ||
		(after_call && prologue_find_row(&reader, address, &row));

	code_reader_free(&reader);
	array_free(&code);
	return found ? row.cfa.number : -1;
}

#define BL "\x00\xf0\x80\xf8"

TEST(instructions_with_one_condition_go_together)
{
	/* itt eq; addeq sp, #8; popeq {r4, pc}; b . */
	assert_int_equal(
		thumb_frame((struct literal)LITERAL("\x04\xbf\x02\xb0\x10\xbd\xfe\xe7"), 0, false),
		16);
}

TEST(a_switch_through_the_link_register_is_no_return)
{
	/* add lr, r3; bx lr */
	assert_int_equal(thumb_frame((struct literal)LITERAL("\x9e\x44\x70\x47"), 2, false), -1);
}

TEST(what_follows_a_call_that_never_returns_is_not_believed)
{
	static const struct literal functions[] = {
		/* push {r4, lr}; ldr r0, [pc, #4]; bl; a constant that reads as pop {r4-r7, pc} */
		LITERAL("\x10\xb5\x01\x48" BL "\xf0\xbd\x00\x00"),
		/* push {r4, lr}; nop; bl; another function: push {r4-r7, lr}; pop {r4-r7, pc} */
		LITERAL("\x10\xb5\x00\xbf" BL "\xf0\xb5\xf0\xbd"),
		/* The same before a leaf: bx lr */
		LITERAL("\x10\xb5\x00\xbf" BL "\x70\x47"),
	};

	for (size_t i = 0; i < COUNT_OF(functions); i++)
		assert_int_equal(thumb_frame(functions[i], 8, true), 8);
}

TEST(a_prologue_starts_with_its_first_step)
{
	/* push {r0-r3}; push {lr}; sub sp, #12; bl */
	assert_int_equal(
		thumb_frame((struct literal)LITERAL("\x0f\xb4\x00\xb5\x83\xb0" BL), 10, true), 32);
}

TEST(any_bytes_give_a_sound_row_or_none)
{
	static const uint16_t machines[] = { EM_ARM, EM_AARCH64, EM_PPC, EM_PPC64, EM_RISCV };
	struct buffer code = { 0 };
	size_t found = 0;

	for (uint64_t i = 0; i < 2048; i++)
		buffer_add_u64(&code, hash_mix(i));
	for (uint64_t i = 0; i < 300; i++) {
		struct code_reader reader = reader_over(&code, machines[i % COUNT_OF(machines)]);
		uint64_t address = START + hash_mix(i) % code.count;
		struct frame_row row;
		struct stub stub;

		link_code_is_in_clone(&reader, address);
		link_code_follow_stub(&reader, START, address, &stub);
		if (code_paths_read_ahead(&reader, &no_rows, address, false, &row) == PATH_FOUND ||
		    prologue_find_row(&reader, address, &row)) {
			assert_in_range(row.cfa_register, 0, REGISTER_COUNT - 1);
			found++;
		}
		code_reader_free(&reader);
	}
	assert_true(found > 10);
	array_free(&code);
}

/* A table of one function at START, whose entry is the first word, or leads to all the words. */
static bool find_in_exidx(const uint32_t *words, size_t count, bool big_endian,
			  struct frame_row *row)
{
	enum { INDEX = 0x20000, EXTRA = 0x1f000 };
	struct encoder index = { .big_endian = big_endian }, extra = { .big_endian = big_endian };

	encode(&index, (uint32_t)(START - INDEX) & INT32_MAX, 4);
	encode(&index, count == 1 ? words[0] : (uint32_t)(EXTRA - INDEX - 4) & INT32_MAX, 4);
	for (size_t i = 0; i < count; i++)
		encode(&extra, words[i], 4);

	struct exidx_table table = { { encoder_cursor(&index), INDEX, false, 4 },
				     { encoder_cursor(&extra), EXTRA, false, 4 } };
	bool found = exidx_find(&table, START + 5, row);

	assert_false(exidx_find(&table, START - 1, row));
	array_free(&index.bytes);
	array_free(&extra.bytes);
	return found;
}

TEST(reads_each_form_of_exidx_entry)
{
	static const struct {
		uint32_t words[3];
		size_t count;
		uint32_t base;
		int32_t size, link;
	} entries[] = {
		{ { 0x8002a9b0 }, 1, SP, 24, -4 }, /* add 12; pop {r4, r5, lr} */
		{ { 0x80978408 }, 1, 7, 8, -4 }, /* sp = r7; pop {r7, lr} */
		{ { 0x8101b201, 0xc981a8b0 },
		  2,
		  SP,
		  0x208 + 16 + 8,
		  -4 }, /* a large frame; d8-d9 */
		{ { 0x00001234, 0x01a8b10f, 0xb0b0b0b0 }, 3, SP, 24, -20 }, /* C++, and r0-r3 */
	};
	static const uint32_t refusals[] = { 1, 0x808000b0, 0x809db0b0, 0x80ffb0b0 };
	struct frame_row row;

	for (size_t i = 0; i < 2 * COUNT_OF(entries); i++) {
		assert_true(find_in_exidx(entries[i / 2].words, entries[i / 2].count, i % 2, &row));
		assert_int_equal(row.cfa_register, entries[i / 2].base);
		assert_int_equal(row.cfa.number, entries[i / 2].size);
		assert_int_equal(row.registers[LINK].number, entries[i / 2].link);
	}
	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		assert_false(find_in_exidx(&refusals[i], 1, false, &row));
	/* It says that it has three more words. */
	assert_false(find_in_exidx((uint32_t[]){ 0x8103b0b0, 0 }, 2, false, &row));
}

TEST(a_signature_is_taken_off_in_any_size_of_address_space)
{
	const struct arch *arm64 = arch_of_elf(EM_AARCH64);

	assert_int_equal(0x002a005555551234 & arch_address_mask(arm64, 0xffffb7fe0000),
			 0x5555551234);
	assert_int_equal(0x002a7d5555551234 & arch_address_mask(arm64, 0x7fb7fe0000), 0x5555551234);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_with_one_condition_go_together),
		cmocka_unit_test(a_switch_through_the_link_register_is_no_return),
		cmocka_unit_test(what_follows_a_call_that_never_returns_is_not_believed),
		cmocka_unit_test(a_prologue_starts_with_its_first_step),
		cmocka_unit_test(any_bytes_give_a_sound_row_or_none),
		cmocka_unit_test(reads_each_form_of_exidx_entry),
		cmocka_unit_test(a_signature_is_taken_off_in_any_size_of_address_space),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
