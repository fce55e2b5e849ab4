/* One function's instructions, in order and with no byte left out. */
#pragma once

#include "base/array.h"
#include "base/offset_list.h"
#include "binary/binary.h"
#include "binary/disasm/disassembler.h"

struct listed_instruction {
	uint64_t offset; /* in the binary */
	uint32_t size;
	enum control control;
	bool has_target;
	uint64_t target; /* also an offset */
	const char *mnemonic, *operands; /* of bytes that are not decoded, those in hex */
};

/* All zeroes is an empty one. */
struct listing {
	ARRAY(struct listed_instruction) instructions;
	uint64_t to_address; /* added to an offset, gives the address in the binary's own tables */
	struct arena texts;
};

enum { LARGEST_LISTED_FUNCTION = 4 * 1024 * 1024 };

/* Lists the code from `start` up to `end`. Instructions are known to start at `starts`, which is
 * sorted, so no other is taken to cover one of those. */
bool listing_make(struct listing *listing, struct binary *binary, uint64_t start, uint64_t end,
		  const struct offset_list *starts, struct error *error);

void listing_free(struct listing *listing);
