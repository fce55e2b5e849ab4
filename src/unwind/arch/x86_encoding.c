#include "unwind/arch/x86_encoding.h"

/* What follows each opcode, in rows of 16:
 *
 *      .  nothing           m  a ModRM operand          !  no such instruction
 *      1  a byte            b  ModRM and a byte         2  two bytes
 *      z  2 or 4 bytes      w  ModRM and 2 or 4 bytes   3  three bytes
 *      v  a whole operand   t  ModRM, and for `test` an immediate
 *      o  an address */
static const char operands[] = "mmmm1z!!mmmm1z!!"
			       "mmmm1z!!mmmm1z!!"
			       "mmmm1z!.mmmm1z!."
			       "mmmm1z!.mmmm1z!."
			       "................"
			       "................"
			       "..!m!!!!zw1b...."
			       "1111111111111111"
			       "bw!bmmmmmmmmmmmm"
			       "..........!....."
			       "oooo....1z......"
			       "11111111vvvvvvvv"
			       "bb2.!!bw3.2..1!."
			       "mmmm!!!.mmmmmmmm"
			       "11111111zz!1...."
			       "!.!!..tt......mm"
			       /* After 0f. */
			       "mmmm!.....!.!m.b"
			       "mmmmmmmmmmmmmmmm"
			       "mmmm!!!!mmmmmmmm"
			       "......!.!!!!!!!!"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "bbbbmmm.mmmmmmmm"
			       "zzzzzzzzzzzzzzzz"
			       "mmmmmmmmmmmmmmmm"
			       "!!.mbm!m!!.mbmmm"
			       "mmmmmmmmmmbmmmmm"
			       "mmbmbbbm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct splitter {
	struct cursor bytes;
	bool is_64_bit, has_short_address;
	uint8_t rex;
	struct x86_encoding *encoding;
};

static bool take_prefix(struct splitter *splitter, uint8_t byte)
{
	struct x86_encoding *encoding = splitter->encoding;

	switch (byte) {
	case 0x66:
		encoding->operand_size = 2;
		encoding->prefix = encoding->prefix ? encoding->prefix : byte;
		return true;
	case 0xf2:
	case 0xf3:
		encoding->prefix = byte;
		return true;
	case 0x67:
		splitter->has_short_address = true;
		encoding->is_indexed = true;
		return true;
	case 0x64: /* fs and gs */
	case 0x65:
		encoding->is_indexed = true;
		return true;
	default:
		return byte == 0xf0 || (byte & 0xe7) == 0x26;
	}
}

/* In 32-bit code, the same bytes start other instructions unless a register operand follows. */
static bool starts_vex(const struct splitter *splitter, uint8_t byte)
{
	return (byte == 0xc4 || byte == 0xc5 || byte == 0x62) &&
	       (splitter->is_64_bit || (splitter->bytes.left && *splitter->bytes.at >= 0xc0));
}

static unsigned take_vex(struct splitter *splitter, uint8_t kind)
{
	static const uint8_t prefixes[] = { 0, 0x66, 0xf3, 0xf2 };
	struct x86_encoding *encoding = splitter->encoding;
	unsigned first = cursor_u8(&splitter->bytes);
	unsigned last = kind == 0xc5 ? first & 0x7f : cursor_u8(&splitter->bytes);
	unsigned inverted = ~first >> 5 & (kind == 0xc5 ? REX_R : REX_R | REX_X | REX_B);

	if (kind == 0x62)
		cursor_u8(&splitter->bytes);
	if (splitter->is_64_bit)
		splitter->rex = (uint8_t)(inverted | (last & 0x80 ? REX_W : 0));
	encoding->has_vex = true;
	encoding->vex_register = (uint8_t)(~last >> 3 & (splitter->is_64_bit ? 15 : 7));
	encoding->prefix = prefixes[last & 3];
	return (kind == 0xc5 ? 1 : first & 7) << 8;
}

static void take_opcode(struct splitter *splitter)
{
	struct x86_encoding *encoding = splitter->encoding;
	struct cursor *bytes = &splitter->bytes;
	uint8_t byte = cursor_u8(bytes);
	unsigned map = 0;

	while (take_prefix(splitter, byte))
		byte = cursor_u8(bytes);
	if (splitter->is_64_bit && byte >> 4 == 4) {
		encoding->has_rex = true;
		splitter->rex = byte;
		byte = cursor_u8(bytes);
	}
	if (starts_vex(splitter, byte)) {
		map = take_vex(splitter, byte);
		byte = cursor_u8(bytes);
	} else if (byte == 0x0f) {
		byte = cursor_u8(bytes);
		map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
		if (map != MAP_0F)
			byte = cursor_u8(bytes);
	}
	encoding->opcode = map | byte;
	encoding->rm = (uint8_t)((byte & 7) | (splitter->rex & REX_B ? 8 : 0));
	if (splitter->rex & REX_W)
		encoding->operand_size = 8;
}

static int64_t take_number(struct cursor *bytes, unsigned size)
{
	return size == 1   ? (int8_t)cursor_u8(bytes)
	       : size == 2 ? (int16_t)cursor_u16(bytes)
	       : size == 4 ? (int32_t)cursor_u32(bytes)
			   : (int64_t)cursor_u64(bytes);
}

static void take_modrm(struct splitter *splitter)
{
	struct x86_encoding *encoding = splitter->encoding;
	unsigned modrm = cursor_u8(&splitter->bytes), mode = modrm >> 6, base = modrm & 7;
	bool has_index_byte = mode != 3 && base == 4;

	if (has_index_byte) {
		unsigned more = cursor_u8(&splitter->bytes);

		base = more & 7;
		encoding->is_indexed |= (more >> 3 & 7) != 4 || (splitter->rex & REX_X);
	}
	encoding->reg = (uint8_t)((modrm >> 3 & 7) | (splitter->rex & REX_R ? 8 : 0));
	encoding->rm = (uint8_t)(base | (splitter->rex & REX_B ? 8 : 0));
	encoding->is_in_memory = mode != 3;
	if (mode == 0 && base == 5)
		encoding->rm =
			splitter->is_64_bit && !has_index_byte ? X86_BASE_IS_PC : X86_NO_BASE;
	if (mode == 1 || mode == 2 || (mode == 0 && base == 5))
		encoding->displacement = take_number(&splitter->bytes, mode == 1 ? 1 : 4);
	if (splitter->has_short_address && !splitter->is_64_bit)
		cursor_fail(&splitter->bytes);
}

static unsigned immediate_size(const struct splitter *splitter, char form)
{
	const struct x86_encoding *encoding = splitter->encoding;
	unsigned usual = encoding->operand_size == 2 ? 2 : 4;

	switch (form) {
	case '1':
	case 'b':
		return 1;
	case '2':
	case '3':
		return 2;
	case 'z':
	case 'w':
		return usual;
	case 'v':
		return encoding->operand_size;
	case 't':
		return (encoding->reg & 7) > 1 ? 0 : encoding->opcode & 1 ? usual : 1;
	case 'o':
		return (splitter->is_64_bit ? 8U : 4U) >> splitter->has_short_address;
	default:
		return 0;
	}
}

static char form_of(unsigned opcode)
{
	if (opcode < MAP_0F38)
		return operands[opcode];
	return (opcode & ~0xffU) == MAP_0F3A ? 'b' : 'm';
}

bool x86_split(struct cursor bytes, bool is_64_bit, struct x86_encoding *encoding)
{
	if (bytes.left > X86_LONGEST_INSTRUCTION)
		bytes.left = X86_LONGEST_INSTRUCTION;

	struct splitter splitter = { .bytes = bytes, .is_64_bit = is_64_bit, .encoding = encoding };

	*encoding = (struct x86_encoding){ .operand_size = 4 };
	take_opcode(&splitter);

	char form = form_of(encoding->opcode);

	if (form == 'm' || form == 'b' || form == 'w' || form == 't')
		take_modrm(&splitter);

	unsigned size = immediate_size(&splitter, form);

	if (size)
		encoding->immediate = take_number(&splitter.bytes, size);
	if (form == '3')
		cursor_u8(&splitter.bytes);
	encoding->size = (uint8_t)(bytes.left - splitter.bytes.left);
	return form != '!' && !splitter.bytes.overrun;
}
