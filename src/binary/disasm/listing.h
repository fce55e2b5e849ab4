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
	const uint8_t *bytes; /* they last as long as the binary */
	const char *mnemonic, *operands; /* of bytes that are not decoded, those in hex */
};

/* Set `is_intel`, and leave the rest as zeroes. */
struct listing {
	bool is_intel;
	ARRAY(struct listed_instruction) instructions;
	uint64_t to_address; /* added to an offset, gives the address in the binary's own tables */
	struct arena texts;
	struct disassembler *disassembler;
};

enum { LARGEST_LISTED_FUNCTION = 4 * 1024 * 1024 };

/* Lists the code from `start` up to `end`. Instructions are known to start at `starts`, which is
 * sorted, so no other is taken to cover one of those. */
bool listing_make(struct listing *listing, struct binary *binary, uint64_t start, uint64_t end,
		  const struct offset_list *starts, struct error *error);

/* Replaces the listing with the one instruction at that offset. Fails if it is not known. */
bool listing_make_one(struct listing *listing, struct binary *binary, uint64_t offset);

void listing_free(struct listing *listing);
