#include "unwind/tables/exidx.h"

#define IS_COMPACT (1U << 31)

enum { ENTRY_SIZE = 8, CANNOT_UNWIND = 1 };
enum { SP = 13, LINK = 14, PC = 15 };

/* Addresses are stored in 31 bits, relative to where they are stored. */
static uint32_t relative_address(uint64_t place, uint32_t word)
{
	return (uint32_t)place + (uint32_t)((int32_t)(word << 1) >> 1);
}

static uint32_t index_word(const struct exidx_table *table, size_t offset)
{
	return load_u32(table->index.bytes.at + offset, table->index.bytes.swapped);
}

static uint32_t function_of(const struct exidx_table *table, size_t entry)
{
	size_t offset = entry * ENTRY_SIZE;

	return relative_address(table->index.address + offset, index_word(table, offset)) & ~1U;
}

static size_t entries_starting_by(const struct exidx_table *table, uint64_t address)
{
	size_t low = 0, high = table->index.bytes.left / ENTRY_SIZE;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (function_of(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Instructions are packed into words, highest byte first. */
struct program {
	uint32_t word;
	unsigned bytes_left;
	struct cursor more;

	/* The stack pointer that the instructions move: base + offset. */
	uint32_t base;
	int64_t offset;
	uint32_t popped;
	int64_t slots[PC + 1];
};

enum { FINISH = 0xb0 };

static uint8_t next_byte(struct program *program)
{
	if (!program->bytes_left && !program->more.left)
		return FINISH;
	if (!program->bytes_left) {
		program->word = cursor_u32(&program->more);
		program->bytes_left = 4;
	}
	return (uint8_t)(program->word >> 8 * --program->bytes_left);
}

static bool start_program(const struct exidx_table *table, size_t entry, struct program *program)
{
	size_t offset = entry * ENTRY_SIZE + 4;
	uint32_t word = index_word(table, offset);
	struct cursor extra = table->extra.bytes;

	*program = (struct program){ .word = word, .bytes_left = 3, .base = SP };
	if (word == CANNOT_UNWIND || word & IS_COMPACT)
		return word >> 24 == 0x80;
	cursor_take(&extra,
		    relative_address(table->index.address + offset, word) - table->extra.address);
	program->word = cursor_u32(&extra);
	if (!(program->word & IS_COMPACT)) {
		/* That was a language's own routine. Those of GCC and LLVM go on like this. */
		program->word = cursor_u32(&extra);
		program->more = cursor_split(&extra, program->word >> 24, 4);
	} else if (program->word >> 24 != 0x80) {
		program->bytes_left = 2;
		program->more = cursor_split(&extra, program->word >> 16 & 0xff, 4);
	}
	return !extra.overrun;
}

/* Once sp itself is popped, only the slots that are known by then can be described. */
static bool pop(struct program *program, uint32_t registers)
{
	if (!registers || program->popped >> SP & 1)
		return false;
	program->popped |= registers;
	for (; registers; registers &= registers - 1) {
		program->slots[__builtin_ctz(registers)] = program->offset;
		program->offset += 4;
	}
	return true;
}

static bool skip(struct program *program, int64_t bytes)
{
	program->offset += bytes;
	return true;
}

static int64_t read_large_size(struct program *program)
{
	int64_t size = 0;

	for (unsigned shift = 0; shift < 35; shift += 7) {
		uint8_t byte = next_byte(program);

		size |= (int64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return 0x204 + 4 * size;
}

static bool run_instruction(struct program *program, uint8_t byte)
{
	unsigned count = (byte & 7U) + 1;

	if (byte < 0x80)
		return skip(program, (4 * (byte & 0x3f) + 4) * (byte & 0x40 ? -1 : 1));
	if (byte < 0x90)
		return pop(program, (byte & 0xfU) << 12 | (uint32_t)next_byte(program) << 4);
	if (byte < 0xa0) {
		program->base = byte & 0xf;
		program->offset = 0;
		return !program->popped && program->base != SP && program->base != PC;
	}
	if (byte < 0xb0)
		return pop(program, ((1U << count) - 1) << 4 | (byte & 8 ? 1U << LINK : 0));
	if (byte == 0xb1)
		return pop(program, next_byte(program) & 0xfU);
	if (byte == 0xb2)
		return skip(program, read_large_size(program));
	/* The rest pop floating-point registers, in the oldest way with a word of padding. */
	if (byte == 0xb3 || byte == 0xc6 || byte == 0xc8 || byte == 0xc9)
		return skip(program, 8 * ((next_byte(program) & 0xf) + 1) + (byte == 0xb3 ? 4 : 0));
	if ((byte & 0xf8) == 0xb8 || (byte & 0xf8) == 0xd0 || (byte >= 0xc0 && byte <= 0xc5))
		return skip(program, 8 * count + (byte < 0xc0 ? 4 : 0));
	return byte == 0xc7 && skip(program, 4 * __builtin_popcount(next_byte(program) & 0xfU));
}

bool exidx_find(const struct exidx_table *table, uint64_t address, struct frame_row *row)
{
	size_t count = entries_starting_by(table, address);
	struct program program;

	if (!count || !start_program(table, count - 1, &program))
		return false;
	for (uint8_t byte; (byte = next_byte(&program)) != FINISH;)
		if (!run_instruction(&program, byte) ||
		    program.offset != program.offset % (1 << 30))
			return false;
	*row = (struct frame_row){
		.cfa = { .recovery = RECOVER_IS_OFFSET, .number = (int32_t)program.offset },
		.cfa_register = program.base,
		.return_register = program.popped >> PC & 1 ? PC : LINK,
	};
	for (unsigned number = 0; number <= PC; number++)
		if (program.popped >> number & 1)
			row->registers[number] = (struct register_rule){
				.recovery = RECOVER_AT_OFFSET,
				.number = (int32_t)(program.slots[number] - program.offset),
			};
	return true;
}

uint64_t exidx_next_start(const struct exidx_table *table, uint64_t address)
{
	size_t count = entries_starting_by(table, address);

	return count < table->index.bytes.left / ENTRY_SIZE ? function_of(table, count)
							    : UINT64_MAX;
}
