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

struct instruction code_reader_decode(struct code_reader *reader, uint64_t address)
{
	const struct arch *arch = reader->arch;
	bool big_endian = arch->instructions->has_byte_order_of_data && reader->data_is_big_endian;
	struct cursor bytes = bytes_at(reader, address & ~(uint64_t)arch->has_thumb, 4, big_endian);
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

uint16_t code_reader_number(struct code_reader *reader, uint64_t address, size_t size)
{
	struct cursor bytes = bytes_at(reader, address, size, reader->data_is_big_endian);

	return size == 1 ? cursor_u8(&bytes) : cursor_u16(&bytes);
}

/* Most ARM instructions start with the condition "always" or are vector ones. Few words of Thumb
 * code look like either. */
enum arm_mode code_reader_arm_mode(struct code_reader *reader, uint64_t address)
{
	enum { WORDS = 16, FEWEST_IN_ARM = 11, MOST_IN_THUMB = 6 };
	unsigned like_arm = 0;

	if (address % 4)
		return MODE_THUMB;
	for (unsigned i = 0; i < WORDS; i++) {
		struct cursor word = bytes_at(reader, address + 4 * i - 2 * WORDS, 4, false);
		uint32_t top = cursor_u32(&word) >> 24;

		like_arm += top >> 4 == 0xe || (top >= 0xf2 && top <= 0xf5);
	}
	return like_arm >= FEWEST_IN_ARM   ? MODE_ARM
	       : like_arm <= MOST_IN_THUMB ? MODE_THUMB
					   : MODE_UNCLEAR;
}
