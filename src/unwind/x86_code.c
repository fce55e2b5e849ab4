#include "unwind/x86_code.h"

enum { MOST_STUB_INSTRUCTIONS = 12 };

static bool starts_with(const struct code_view *code, uint64_t address, const char *bytes)
{
	for (; *bytes; bytes++)
		if (code_byte(code, address++) != (uint8_t)*bytes)
			return false;
	return true;
}

static int64_t read_int32(const struct code_view *code, uint64_t address)
{
	uint32_t value = 0;

	for (unsigned i = 0; i < 4; i++)
		value |= (uint32_t)code_byte(code, address + i) << 8 * i;
	return (int32_t)value;
}

/* The length of the indirect call (ff /2) at `address`, or 0 if there is none. */
static unsigned indirect_call_length(const struct code_view *code, uint64_t address)
{
	uint8_t modrm = code_byte(code, address + 1);
	unsigned mode = modrm >> 6, base = modrm & 7, length = 2;

	if (code_byte(code, address) != 0xff || (modrm >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return length;
	if (base == 4) { /* an index byte follows, which has the real base */
		base = code_byte(code, address + 2) & 7;
		length++;
	}
	if (mode == 0)
		return base == 5 ? length + 4 : length;
	return length + (mode == 1 ? 1 : 4);
}

static bool ends_with_call(const struct code_view *code, uint64_t address)
{
	for (unsigned length = 2; length <= 7; length++)
		if (indirect_call_length(code, address - length) == length)
			return true;
	return code_byte(code, address - 5) == 0xe8;
}

static bool pushes_got_entry(const struct code_view *code, uint64_t address)
{
	return starts_with(code, address, "\xff\x35") || starts_with(code, address, "\xff\xb3");
}

static void note_final_jump(const struct code_view *code, uint64_t address, struct stub *stub)
{
	const struct arch *arch = code->arch;
	uint64_t start = code_byte(code, address - 1) == 0xf2 ? address - 1 : address;

	stub->is_binder = pushes_got_entry(code, start - 6);
	/* The binder is entered with an index and a GOT entry on top of the return address. */
	stub->stack_size += stub->is_binder ? 3 * arch->word_size : arch->word_size;
	if (stub->is_binder)
		return;
	stub->slot_is_from_got = code_byte(code, address + 1) == 0xa3;
	stub->slot =
		(uint64_t)read_int32(code, address + 2) + (arch->word_size == 8 ? address + 6 : 0);
}

/* Stubs differ between linkers, but all are made of the same few instructions. Running forward to
 * the final jump, where the stack is known, tells what is on it now. */
static bool follow_stub(const struct code_view *code, uint64_t address, struct stub *stub)
{
	const int32_t word = code->arch->word_size;

	*stub = (struct stub){ .relocation = -1 };
	for (int i = 0; i < MOST_STUB_INSTRUCTIONS; i++) {
		uint8_t opcode = code_byte(code, address);

		if (starts_with(code, address, "\xff\x25") ||
		    starts_with(code, address, "\xff\xa3")) {
			note_final_jump(code, address, stub);
			return true;
		}
		if (starts_with(code, address, "\xf3\x0f\x1e")) { /* endbr */
			address += 4;
		} else if (opcode == 0xf2 || opcode == 0x90) { /* bnd, nop */
			address += 1;
		} else if (opcode == 0x68) { /* push $relocation: an index, or on i386 an offset */
			stub->relocation = read_int32(code, address + 1) / (word == 8 ? 1 : 8);
			stub->stack_size -= word;
			address += 5;
		} else if (pushes_got_entry(code, address)) {
			stub->stack_size -= word;
			address += 6;
		} else if (word == 8 &&
			   starts_with(code, address, "\x41\x53")) { /* mold: push %r11 */
			stub->stack_size -= word;
			address += 2;
		} else if (word == 8 &&
			   starts_with(code, address, "\x41\xbb")) { /* mov $index, %r11d */
			address += 6;
		} else if (opcode == 0xe9) {
			address += 5 + (uint64_t)read_int32(code, address + 1);
		} else {
			return false;
		}
	}
	return false;
}

const struct code_inspector x86_inspector = {
	.ends_with_call = ends_with_call,
	.follow_stub = follow_stub,
};
