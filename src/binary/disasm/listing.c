#include "binary/disasm/listing.h"

#include "base/buffer.h"
#include "binary/files/locate.h"
#include "binary/image/image.h"
#include "binary/symbols/symbolize.h"

enum { MOST_BYTES_SHOWN = 16 };

/* x86's vector instructions have one layout, so their size is known even where their meaning is
 * not. Returns 0 for any other. */
static size_t vector_instruction_size(struct cursor code)
{
	enum { EVEX = 0x62, VEX3 = 0xc4, VEX2 = 0xc5, MAP_0F = 1, MAP_0F3A = 3 };
	size_t before = code.left;
	uint8_t prefix = cursor_u8(&code);

	if (prefix != EVEX && prefix != VEX3 && prefix != VEX2)
		return 0;

	unsigned map = cursor_u8(&code) & 7;

	cursor_take(&code, prefix == EVEX ? 2 : prefix == VEX3);
	map = prefix == VEX2 ? MAP_0F : map;

	unsigned opcode = cursor_u8(&code), operands = cursor_u8(&code), mode = operands >> 6;
	unsigned base = mode != 3 && (operands & 7) == 4 ? cursor_u8(&code) & 7 : operands & 7;
	bool has_immediate =
		map == MAP_0F3A ||
		(map == MAP_0F && ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
				   (opcode >= 0xc4 && opcode <= 0xc6)));

	cursor_take(&code, (mode == 1				? 1U
			    : mode == 2 || (!mode && base == 5) ? 4U
								: 0U) +
				   has_immediate);
	return code.overrun ? 0 : before - code.left;
}

/* Of the instruction that `code` starts with, if that can be told without decoding it. */
static size_t evident_size(struct code_style style, struct cursor code)
{
	if (style.file->e_machine == EM_X86_64)
		return vector_instruction_size(code);
	if (style.is_thumb)
		return code.left > 1 && code.at[1] >= 0xe8 ? 4 : 2;
	return style.file->e_machine == EM_386 ? 0 : 4;
}

static void add_undecoded(struct listing *listing, uint64_t offset, struct cursor bytes)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < size_min(bytes.left, MOST_BYTES_SHOWN); i++)
		buffer_format(&text, "%s%02x", i ? " " : "", bytes.at[i]);
	if (bytes.left > MOST_BYTES_SHOWN)
		buffer_format(&text, " and %zu more", bytes.left - MOST_BYTES_SHOWN);
	array_push(&listing->instructions,
		   (struct listed_instruction){ offset, (uint32_t)bytes.left, .bytes = bytes.at,
						.mnemonic = "(undecoded)",
						.operands = arena_copy_text(&listing->texts,
									    buffer_text(&text),
									    text.count) });
	array_free(&text);
}

static void add_decoded(struct listing *listing, uint64_t offset, const uint8_t *bytes,
			const struct decoded_instruction *decoded)
{
	array_push(&listing->instructions,
		   (struct listed_instruction){
			   offset, decoded->size, decoded->control, decoded->has_target,
			   decoded->target - listing->to_address, bytes,
			   arena_copy_string(&listing->texts, decoded->mnemonic),
			   arena_copy_string(&listing->texts, decoded->operands) });
}

/* The nearest place ahead that an instruction so far jumps to, or `limit`. */
static uint64_t next_target(const struct listing *listing, uint64_t offset, uint64_t limit)
{
	array_for_each (earlier, &listing->instructions)
		if (earlier->has_target && earlier->target > offset && earlier->target < limit)
			limit = earlier->target;
	return limit;
}

static void list_some(struct listing *listing, struct code_style style, struct cursor code,
		      uint64_t offset, const struct offset_list *starts, size_t most)
{
	for (size_t next = 0; code.left && most--;) {
		while (next < starts->count && starts->items[next] <= offset)
			next++;

		uint64_t room = next < starts->count && starts->items[next] - offset < code.left
					? starts->items[next] - offset
					: code.left;
		struct cursor bytes = cursor_slice(code, 0, room);
		size_t evident = evident_size(style, bytes);
		struct decoded_instruction decoded;

		/* Capstone 4 also gives some vector instructions the wrong size. */
		if (disassembler_decode(listing->disassembler, bytes, offset + listing->to_address,
					&decoded) &&
		    (!evident || decoded.size == evident || decoded.size == 3 /* vzeroupper */))
			add_decoded(listing, offset, bytes.at, &decoded);
		else
			add_undecoded(
				listing, offset,
				cursor_slice(bytes, 0,
					     evident ? size_min(evident, bytes.left)
						     : next_target(listing, offset, offset + room) -
							       offset));
		cursor_take(&code, array_last(&listing->instructions)->size);
		offset += array_last(&listing->instructions)->size;
	}
}

static bool explain_missing_code(const struct binary *binary, struct error *error)
{
	if (binary_is_in_kernel(binary))
		return fail(
			error,
			"the kernel's code is not known; %sread the recording as root, on the kernel that made it",
			binary->kind == BINARY_KERNEL ? "give it with --vmlinux, or " : "");
	if (!binary_has_file_offsets(binary))
		return fail(error, "its code was generated, and is not in the recording");
	return fail(error, "%s", binary->problem ? binary->problem : "its code is not in its file");
}

static bool choose_style(struct listing *listing, struct binary *binary, uint64_t start,
			 struct code_style *style, struct error *error)
{
	uint64_t address = start;

	if (binary_has_file_offsets(binary))
		image_address_of(binary, start, &address);
	listing->to_address = address - start;
	*style = (struct code_style){ symbols_code_header(binary),
				      symbols_at(binary, start).arm_mode == MODE_THUMB,
				      listing->is_intel };
	if (!listing->disassembler)
		listing->disassembler = disassembler_new();
	return disassembler_choose(listing->disassembler, *style, error);
}

bool listing_make(struct listing *listing, struct binary *binary, uint64_t start, uint64_t end,
		  const struct offset_list *starts, struct error *error)
{
	if (end - start > LARGEST_LISTED_FUNCTION)
		return fail(error, "it is larger than %d MiB", LARGEST_LISTED_FUNCTION >> 20);

	struct cursor code = symbols_code_at(binary, start, end - start);
	struct code_style style;

	if (!code.left || code.left != end - start)
		return explain_missing_code(binary, error);
	if (!choose_style(listing, binary, start, &style, error))
		return false;
	list_some(listing, style, code, start, starts, SIZE_MAX);
	return true;
}

bool listing_make_one(struct listing *listing, struct binary *binary, uint64_t offset)
{
	struct cursor code =
		binary ? symbols_code_at(binary, offset, MOST_BYTES_SHOWN) : (struct cursor){ 0 };
	struct code_style style;
	struct error ignored;

	listing->instructions.count = 0;
	arena_free(&listing->texts);
	if (!code.left || !choose_style(listing, binary, offset, &style, &ignored))
		return false;
	list_some(listing, style, code, offset, &(struct offset_list){ 0 }, 1);
	return listing->instructions.items->size < MOST_BYTES_SHOWN;
}

void listing_free(struct listing *listing)
{
	array_free(&listing->instructions);
	arena_free(&listing->texts);
	disassembler_free(listing->disassembler);
	listing->disassembler = NULL;
}
