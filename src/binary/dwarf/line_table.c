#include "binary/dwarf/line_table.h"

#include <dwarf.h>

struct line_program {
	struct cursor code;
	uint8_t instruction_size;
	int8_t line_base;
	uint8_t line_range, first_special;
	const uint8_t *operand_counts; /* of the standard operations, from 1 */
	struct line_row state;
};

static const struct line_row initial_state = { .file = 1, .line = 1 };

static bool read_header(struct line_program *program, struct cursor section,
			struct file_lists *lists)
{
	uint64_t size = cursor_u32(&section);
	bool is_64_bit = size == UINT32_MAX;
	struct cursor unit = cursor_split(&section, 1, is_64_bit ? cursor_u64(&section) : size);
	uint16_t version = cursor_u16(&unit);

	if (version >= 5)
		cursor_take(&unit, 2); /* the sizes of an address and of a segment selector */

	struct cursor header = cursor_split(&unit, 1, cursor_word(&unit, is_64_bit ? 8 : 4));

	program->code = unit;
	program->instruction_size = cursor_u8(&header);
	if (version >= 4)
		cursor_u8(&header); /* operations in an instruction, for VLIW machines */
	cursor_u8(&header); /* whether rows start as statements */
	program->line_base = (int8_t)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->first_special = cursor_u8(&header);
	program->operand_counts = cursor_take(&header, program->first_special - UINT64_C(1));
	*lists = (struct file_lists){ header, version, is_64_bit ? 8 : 4 };
	return version >= 2 && version <= 5 && program->line_range && !header.overrun;
}

static size_t first_row_of(const struct line_table *table, size_t sequence)
{
	return sequence ? table->sequence_ends.items[sequence - 1] : 0;
}

static void end_sequence(struct line_table *table, uint64_t end)
{
	size_t sequence = table->sequence_ends.count, first = first_row_of(table, sequence);

	if (first == table->rows.count || code_was_dropped(table->rows.items[first].address)) {
		table->rows.count = first;
		return;
	}
	range_index_add(&table->sequences, table->rows.items[first].address, end,
			(uint32_t)sequence);
	array_push(&table->sequence_ends, table->rows.count);
}

static void advance(struct line_program *program, uint64_t instructions)
{
	program->state.address += instructions * program->instruction_size;
}

static void run_extended(struct line_table *table, struct line_program *program)
{
	struct cursor operands = cursor_split(&program->code, 1, cursor_uleb(&program->code));
	uint8_t operation = cursor_u8(&operands);

	if (operation == DW_LNE_set_address) {
		program->state.address = cursor_word(&operands, operands.left);
	} else if (operation == DW_LNE_end_sequence) {
		end_sequence(table, program->state.address);
		program->state = initial_state;
	}
}

static void run_standard(struct line_table *table, struct line_program *program, uint8_t operation)
{
	struct cursor *code = &program->code;

	switch (operation) {
	case DW_LNS_copy:
		array_push(&table->rows, program->state);
		break;
	case DW_LNS_advance_pc:
		advance(program, cursor_uleb(code));
		break;
	case DW_LNS_const_add_pc:
		advance(program, (255U - program->first_special) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->state.address += cursor_u16(code);
		break;
	case DW_LNS_advance_line:
		program->state.line += (uint32_t)cursor_sleb(code);
		break;
	case DW_LNS_set_file:
		program->state.file = (uint32_t)cursor_uleb(code);
		break;
	default:
		for (unsigned i = 0; i < program->operand_counts[operation - 1]; i++)
			cursor_uleb(code);
	}
}

/* One byte that moves both the address and the line, and adds a row. */
static void run_special(struct line_table *table, struct line_program *program, uint8_t operation)
{
	unsigned steps = (unsigned)operation - program->first_special;

	advance(program, steps / program->line_range);
	program->state.line += (uint32_t)program->line_base + steps % program->line_range;
	array_push(&table->rows, program->state);
}

bool line_table_find_files(struct cursor section, uint64_t offset, struct file_lists *lists)
{
	struct line_program program;

	return cursor_take(&section, offset) && read_header(&program, section, lists);
}

void line_table_read(struct line_table *table, struct cursor section, uint64_t offset)
{
	struct line_program program = { .state = initial_state };
	struct file_lists lists;

	if (!cursor_take(&section, offset) || !read_header(&program, section, &lists))
		return;
	while (program.code.left) {
		uint8_t operation = cursor_u8(&program.code);

		if (operation == 0)
			run_extended(table, &program);
		else if (operation < program.first_special)
			run_standard(table, &program, operation);
		else
			run_special(table, &program, operation);
	}
	range_index_finish(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	const struct range *sequence = range_index_find(&table->sequences, address);

	if (!sequence)
		return NULL;

	size_t low = first_row_of(table, sequence->value);
	size_t high = table->sequence_ends.items[sequence->value];

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (table->rows.items[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	return &table->rows.items[low];
}

void line_table_free(struct line_table *table)
{
	array_free(&table->rows);
	array_free(&table->sequence_ends);
	range_index_free(&table->sequences);
}
