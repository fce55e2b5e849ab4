#include "unwind/infer/x86_code.h"

#define ENDBR "\xf3\x0f\x1e"

enum { MOST_STUB_INSTRUCTIONS = 12 };

static uint8_t code_byte(const struct code_view *code, uint64_t address)
{
	return address - code->start < code->size ? code->bytes[address - code->start] : 0;
}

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

bool x86_ends_with_call(const struct code_view *code, uint64_t address)
{
	for (unsigned length = 2; length <= 7; length++)
		if (indirect_call_length(code, address - length) == length)
			return true;
	return code_byte(code, address - 5) == 0xe8;
}

/* syscall; test %rax,%rax; jl error; jz child; ret */
bool x86_is_in_clone(const struct code_view *code, uint64_t address)
{
	for (uint64_t start = address - 9; start != address + 1; start++)
		if (starts_with(code, start, "\x0f\x05\x48\x85\xc0\x7c") &&
		    starts_with(code, start + 7, "\x74\x01\xc3"))
			return true;
	return false;
}

/* mov $SYS_rt_sigreturn,%rax; syscall. In 32-bit code the vDSO does this, and has a table. */
bool x86_returns_from_signal(const struct code_view *code, uint64_t address)
{
	uint64_t number = address + (starts_with(code, address, "\x48\xc7\xc0") ? 3 : 1);

	return code->arch->word_size == 8 &&
	       (number > address + 1 || code_byte(code, address) == 0xb8) &&
	       read_int32(code, number) == 15 && starts_with(code, number + 4, "\x0f\x05");
}

bool x86_is_past_signal_return(const struct code_view *code, uint64_t address)
{
	uint8_t next = code_byte(code, address);

	return x86_returns_from_signal(code, address - 9) &&
	       (next == 0x0f || next == 0x66 || next == 0x90 || next == 0xcc || next == 0xcd);
}

/* sp points to a ucontext_t, which has r8...r15, di, si, bp, bx, dx, ax, cx, sp and ip. */
void x86_describe_signal_frame(struct frame_row *row)
{
	static const uint8_t saved[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
	const int32_t first_offset = 40;

	*row = (struct frame_row){ .cfa.recovery = RECOVER_IS_OFFSET,
				   .cfa_register = 7,
				   .return_register = 16,
				   .is_signal_frame = true };
	for (int32_t i = 0; i < (int32_t)sizeof saved; i++)
		row->registers[saved[i]] = (struct register_rule){ .recovery = RECOVER_AT_OFFSET,
								   .number = first_offset + 8 * i };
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

/* Stubs that only jump, or only mark and jump, are half the usual size. */
static uint64_t stub_size(const struct code_view *code)
{
	bool jumps_at_once = code_byte(code, code->start) == 0xff &&
			     (code_byte(code, code->start + 1) >> 3 & 7) == 4;

	return jumps_at_once && code_byte(code, code->start + 6) == 0x66 ? 8 : 16;
}

/* Stubs differ between linkers, but all are made of the same few instructions. Running forward to
 * the final jump, where the stack is known, tells what is on it now. */
bool x86_follow_stub(const struct code_view *code, uint64_t address, struct stub *stub)
{
	const int32_t word = code->arch->word_size;

	*stub = (struct stub){ .start = address - (address - code->start) % stub_size(code),
			       .relocation = -1 };
	for (int i = 0; i < MOST_STUB_INSTRUCTIONS; i++) {
		uint8_t opcode = code_byte(code, address);

		if (starts_with(code, address, "\xff\x25") ||
		    starts_with(code, address, "\xff\xa3")) {
			note_final_jump(code, address, stub);
			return true;
		}
		if (starts_with(code, address, ENDBR)) {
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
