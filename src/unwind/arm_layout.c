#include "unwind/arm_layout.h"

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

enum arm_mode arm_layout_mode(struct code_reader *reader, uint64_t address)
{
	enum { WORDS = 16, CLEAR = 4 };

	if (address % 4)
		return MODE_THUMB;
	/* Further code says more, but may be another function's. */
	for (unsigned words = WORDS; words <= 4 * WORDS; words *= 2) {
		int weight = 0;

		for (unsigned i = 0; i < words; i++)
			weight += weigh_top_byte(
				(uint8_t)(code_reader_bits(reader, address + 4 * i - 2 * words) >>
					  24));
		if (weight <= -CLEAR || weight >= 3 * CLEAR)
			return weight < 0 ? MODE_THUMB : MODE_ARM;
	}
	return MODE_UNCLEAR;
}

/* What the instruction at `address` loads from among the code after it, or 0. */
static uint64_t literal_of(uint32_t bits, uint64_t address)
{
	uint64_t thumb_pc = (address + 4) & ~UINT64_C(3);

	if (!(address & 1))
		return (bits & 0x0fff0000) == 0x059f0000 ? address + 8 + (bits & 0xfff) : 0;
	if ((bits & 0xf800) == 0x4800)
		return thumb_pc + 4U * field(bits, 0, 8);
	return (bits & 0xffff) == 0xf8df ? thumb_pc + (bits >> 16 & 0xfff) : 0;
}

bool arm_layout_has_data_at(struct code_reader *reader, uint64_t address)
{
	/* Constants of other sizes may come first. */
	enum { REACH = 4096, FIRST_BYTES = 12 };
	uint64_t start = address & ~UINT64_C(1), step = code_reader_step(reader, address);

	for (uint64_t at = address > REACH ? address - REACH : address % step; at < address;
	     at += step)
		if (literal_of(code_reader_bits(reader, at & ~UINT64_C(1)), at) - start <
		    FIRST_BYTES)
			return true;
	return false;
}
