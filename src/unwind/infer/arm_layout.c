#include "unwind/infer/arm_layout.h"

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

/* The subkeys of a reader's `constants`. Each is for ARM code, and the one after it for Thumb. */
enum { IS_LOADED = 0, BLOCK_IS_SEARCHED = 2 };

static void find_constants(struct code_reader *reader, uint64_t block, bool thumb)
{
	if (map_get(&reader->constants, block, BLOCK_IS_SEARCHED + thumb) != MAP_ABSENT)
		return;
	*map_slot(&reader->constants, block, BLOCK_IS_SEARCHED + thumb) = true;
	for (uint64_t at = block * CODE_BLOCK; at / CODE_BLOCK == block; at += thumb ? 2 : 4) {
		uint64_t literal = literal_of(code_reader_bits(reader, at), at | thumb);

		if (literal)
			*map_slot(&reader->constants, literal, IS_LOADED + thumb) = true;
	}
}

bool arm_layout_has_data_at(struct code_reader *reader, uint64_t address, unsigned words)
{
	enum { BLOCKS_IN_REACH = 4096 / CODE_BLOCK };
	uint64_t block = address / CODE_BLOCK, first_word = (address + 2) & ~UINT64_C(3);
	bool thumb = address & 1;

	for (uint64_t behind = 0; behind <= BLOCKS_IN_REACH && behind <= block; behind++)
		find_constants(reader, block - behind, thumb);
	for (unsigned i = 0; i < words; i++)
		if (map_get(&reader->constants, first_word + 4 * i, IS_LOADED + thumb) !=
		    MAP_ABSENT)
			return true;
	return false;
}
