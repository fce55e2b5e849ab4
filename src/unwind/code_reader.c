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

/* An ARM instruction starts with its condition and then its kind, and few of either are common.
 * Returns how much such a byte speaks for ARM code, or against it. */
static int weigh_top_byte(uint8_t byte)
{
	uint8_t condition = byte >> 4, kind = byte & 0xf;
	bool is_common_kind = kind == 1 || kind == 2 || kind == 3 || kind == 5;
	bool is_rare_condition = condition == 4 || condition == 6 || condition == 7;

	if (condition == CONDITION_ALWAYS)
		return is_common_kind ? 4 : kind == 7 ? 0 : 1;
	if (condition == 0xf) /* vectors, and prefetches */
		return kind >= 2 && kind <= 5 ? 1 : -2;
	if (is_rare_condition)
		return -2;
	return is_common_kind || kind == 0 || kind == 0xa ? 0 : -1;
}

enum arm_mode code_reader_arm_mode(struct code_reader *reader, uint64_t address)
{
	enum { WORDS = 16, CLEAR = 4 };

	if (address % 4)
		return MODE_THUMB;
	/* Further code says more, but may be another function's. */
	for (unsigned words = WORDS; words <= 4 * WORDS; words *= 2) {
		int weight = 0;

		for (unsigned i = 0; i < words; i++) {
			struct cursor word =
				bytes_at(reader, address + 4 * i - 2 * words, 4, false);

			weight += weigh_top_byte((uint8_t)(cursor_u32(&word) >> 24));
		}
		if (weight <= -CLEAR || weight >= 3 * CLEAR)
			return weight < 0 ? MODE_THUMB : MODE_ARM;
	}
	return MODE_UNCLEAR;
}
