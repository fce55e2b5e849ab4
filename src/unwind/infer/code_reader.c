#include "unwind/infer/code_reader.h"

#include "base/memory.h"
#include "unwind/arch/x86_encoding.h"

#include <stdlib.h>

struct code_block {
	uint64_t start;
	size_t size;
	uint8_t bytes[CODE_BLOCK +
		      X86_LONGEST_INSTRUCTION]; /* an instruction may reach into the next */
};

static bool holds(const struct code_block *block, uint64_t address)
{
	return address - block->start < block->size &&
	       address / CODE_BLOCK == block->start / CODE_BLOCK;
}

static void fill(const struct code_reader *reader, struct code_block *block, uint64_t start)
{
	block->start = start;
	block->size = reader->read(reader->context, start, block->bytes, sizeof block->bytes);
}

static struct cursor bytes_at(struct code_reader *reader, uint64_t address, bool big_endian)
{
	if (!reader->blocks)
		reader->blocks = allocate_zeroed(CODE_BLOCKS_KEPT, sizeof *reader->blocks);

	struct code_block *block = &reader->blocks[address / CODE_BLOCK % CODE_BLOCKS_KEPT];

	if (!holds(block, address))
		fill(reader, block, address - address % CODE_BLOCK);
	if (!holds(block, address)) /* the code may start within the block */
		fill(reader, block, address);

	size_t skipped = (size_t)(address - block->start);

	return cursor_over(block->bytes + skipped, block->size - skipped,
			   big_endian != HOST_IS_BIG_ENDIAN);
}

static bool instructions_are_big_endian(const struct code_reader *reader)
{
	return reader->data_is_big_endian && reader->arch->instructions &&
	       reader->arch->instructions->has_byte_order_of_data;
}

static void decode_word(const struct arch *arch, uint64_t address, struct cursor bytes,
			struct instruction *instruction)
{
	size_t available = bytes.left;
	struct encoding code = { arch, address,
				 available < 4 ? cursor_u16(&bytes) : cursor_u32(&bytes) };

	arch->instructions->decode(code, instruction);
	if (available < (instruction->size == 2 ? 2 : 4)) {
		instruction->flow = FLOW_STOP;
		instruction->condition = CONDITION_ALWAYS;
	}
}

struct instruction code_reader_decode(struct code_reader *reader, uint64_t address)
{
	const struct arch *arch = reader->arch;
	struct cursor bytes = bytes_at(reader, address & ~(uint64_t)arch->has_thumb,
				       instructions_are_big_endian(reader));
	struct instruction instruction = { .size = 4,
					   .condition = CONDITION_ALWAYS,
					   .sum.to = NO_REGISTER };

	if (!reader->allowance)
		bytes.left = 0;
	reader->allowance -= bytes.left != 0;
	(arch->instructions ? decode_word : x86_decode)(arch, address, bytes, &instruction);
	instruction.target = arch_truncate(arch, instruction.target);
	return instruction;
}

uint32_t code_reader_bits(struct code_reader *reader, uint64_t address)
{
	struct cursor bytes = bytes_at(reader, address, instructions_are_big_endian(reader));

	return cursor_u32(&bytes);
}

uint16_t code_reader_number(struct code_reader *reader, uint64_t address, size_t size)
{
	struct cursor bytes = bytes_at(reader, address, reader->data_is_big_endian);

	return size == 1 ? cursor_u8(&bytes) : cursor_u16(&bytes);
}

void code_reader_forget(struct code_reader *reader)
{
	for (size_t i = 0; reader->blocks && i < CODE_BLOCKS_KEPT; i++)
		reader->blocks[i].size = 0;
}

void code_reader_free(struct code_reader *reader)
{
	free(reader->blocks);
	map_free(&reader->constants);
}
