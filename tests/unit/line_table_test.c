#include "testing.h"

#include "binary/dwarf/line_table.h"
#include "encoder.h"

#include <dwarf.h>

enum { LINE_BASE = -5, LINE_RANGE = 14, FIRST_SPECIAL = 13, TABLE_OFFSET = 3 };

static void encode_row(struct encoder *out, int address_step, int line_step)
{
	encode(out, (uint8_t)(FIRST_SPECIAL + address_step * LINE_RANGE + line_step - LINE_BASE),
	       1);
}

static void encode_operation(struct encoder *out, uint8_t operation, uint8_t operand)
{
	encode(out, operation, 1);
	encode(out, operand, 1);
}

/* Lines from `line` + 1 up, for 4 bytes each. */
static void encode_sequence(struct encoder *out, uint64_t start, uint8_t line, int rows)
{
	encode_operation(out, 0, 9);
	encode(out, DW_LNE_set_address, 1);
	encode(out, start, 8);
	encode_operation(out, DW_LNS_set_file, 2);
	encode_operation(out, DW_LNS_set_column, 7);
	encode_operation(out, DW_LNS_advance_line, line);
	encode(out, DW_LNS_copy, 1);
	for (int i = 1; i < rows; i++)
		encode_row(out, 4, 1);
	encode(out, DW_LNS_fixed_advance_pc, 1);
	encode(out, 4, 2);
	encode_operation(out, 0, 1);
	encode(out, DW_LNE_end_sequence, 1);
}

static struct encoder build(unsigned version, bool big_endian)
{
	static const uint8_t operand_counts[FIRST_SPECIAL - 1] = { 0, 1, 1, 1, 1, 0,
								   0, 0, 1, 0, 0, 1 };
	struct encoder out = { .big_endian = big_endian };

	buffer_fill(&out.bytes, 0xff, TABLE_OFFSET);

	size_t size_field = encode(&out, 0, 4);

	encode(&out, version, 2);
	if (version >= 5)
		encode_operation(&out, 8, 0);

	size_t header_size_field = encode(&out, 0, 4);

	buffer_fill(&out.bytes, 1, version >= 4 ? 3 : 2);
	encode(&out, (uint8_t)LINE_BASE, 1);
	encode(&out, LINE_RANGE, 1);
	encode(&out, FIRST_SPECIAL, 1);
	buffer_add(&out.bytes, operand_counts, sizeof operand_counts);
	buffer_fill(&out.bytes, 0, 4); /* no folders and no files */
	encode_at(&out, header_size_field, out.bytes.count - header_size_field - 4, 4);
	encode_sequence(&out, 0x48, 20, 2);
	encode_sequence(&out, 0, 30, 32); /* dropped, and reaching over both others */
	encode_sequence(&out, 0x40, 10, 2);
	encode_at(&out, size_field, out.bytes.count - size_field - 4, 4);
	return out;
}

TEST(finds_the_rows_of_live_code_and_none_of_dropped_code)
{
	static const uint32_t lines_from_0x40[] = { 11, 12, 21, 22 };

	for (unsigned variant = 0; variant < 8; variant++) {
		struct encoder section = build(2 + variant / 2, variant % 2);
		struct line_table table = { 0 };

		line_table_read(&table, encoder_cursor(&section), TABLE_OFFSET);
		for (uint64_t address = 0; address < 0x90; address++) {
			const struct line_row *row = line_table_find(&table, address);

			if (address < 0x40 || address >= 0x50) {
				assert_null(row);
			} else {
				expect(row, "no row at %#x", (unsigned)address);
				assert_int_equal(row->line, lines_from_0x40[(address - 0x40) / 4]);
				assert_int_equal(row->file, 2);
			}
		}
		line_table_free(&table);
		array_free(&section.bytes);
	}
}

TEST(a_corrupted_table_gives_no_row_that_starts_after_the_address)
{
	struct random random = { 1 };
	size_t found = 0;

	for (unsigned round = 0; round < 10000; round++) {
		struct encoder section = build(2 + round % 4, false);
		struct buffer *bytes = &section.bytes;
		struct line_table table = { 0 };

		bytes->items = reallocate(bytes->items, bytes->count, 1);
		bytes->items[random_below(&random, bytes->count)] = 0;
		random_fill(&random, bytes->items + random_below(&random, bytes->count), 1);
		line_table_read(&table, encoder_cursor(&section), TABLE_OFFSET);
		for (uint64_t address = 0x30; address < 0x60; address += 3) {
			const struct line_row *row = line_table_find(&table, address);

			assert_true(!row || row->address <= address);
			found += row != NULL;
		}
		line_table_free(&table);
		array_free(bytes);
	}
	assert_true(found > 10000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_the_rows_of_live_code_and_none_of_dropped_code),
		cmocka_unit_test(a_corrupted_table_gives_no_row_that_starts_after_the_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
