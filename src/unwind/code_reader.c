#include "unwind/code_reader.h"

/* Code is mostly read forwards. */
enum { LOOK_BEHIND = 64 };

static struct cursor bytes_at(struct code_reader *reader, uint64_t address, size_t wanted,
			      bool big_endian)
{
	if (address - reader->start >= reader->size ||
	    reader->size - (address - reader->start) < wanted) {
		reader->start = address - LOOK_BEHIND;
		reader->size =
			reader->read(reader->context, reader->start, reader->window, CODE_WINDOW);
	}
	if (address - reader->start >= reader->size) {
		reader->start = address;
		reader->size = reader->read(reader->context, address, reader->window, CODE_WINDOW);
	}

	size_t skipped = (size_t)(address - reader->start);

	return cursor_over(reader->window + skipped, reader->size - skipped,
			   big_endian != HOST_IS_BIG_ENDIAN);
}

static bool instructions_are_big_endian(const struct code_reader *reader)
{
	return reader->arch->instructions->has_byte_order_of_data && reader->data_is_big_endian;
}

struct instruction code_reader_decode(struct code_reader *reader, uint64_t address)
{
	const struct arch *arch = reader->arch;
	struct cursor bytes = bytes_at(reader, address & ~(uint64_t)arch->has_thumb, 4,
				       instructions_are_big_endian(reader));
	size_t available = bytes.left;
	struct encoding code = { arch, address,
				 available < 4 ? cursor_u16(&bytes) : cursor_u32(&bytes) };
	struct instruction instruction = { .size = 4,
					   .condition = CONDITION_ALWAYS,
					   .sum.to = NO_REGISTER };

	arch->instructions->decode(code, &instruction);
	instruction.target = arch_truncate(arch, instruction.target);
	if (available < (instruction.size == 2 ? 2 : 4)) {
		instruction.flow = FLOW_STOP;
		instruction.condition = CONDITION_ALWAYS;
	}
	return instruction;
}

uint32_t code_reader_bits(struct code_reader *reader, uint64_t address)
{
	struct cursor bytes = bytes_at(reader, address, 4, instructions_are_big_endian(reader));

	return cursor_u32(&bytes);
}

uint16_t code_reader_number(struct code_reader *reader, uint64_t address, size_t size)
{
	struct cursor bytes = bytes_at(reader, address, size, reader->data_is_big_endian);

	return size == 1 ? cursor_u8(&bytes) : cursor_u16(&bytes);
}
