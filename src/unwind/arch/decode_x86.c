/* x86-64 and i386. A return is a load of the pc from the stack, and a jump to it. */
#include "unwind/arch/instruction.h"
#include "unwind/arch/x86_encoding.h"

enum { AX, CX, DX, BX, SP, BP, SI, DI };

/* Which general registers each opcode changes, in rows of 16:
 *
 *      E  ModRM's second operand     G  its first     X  both     .  none
 *      e, g and x: the same, if only a byte of them
 *      a  any of ax, cx, dx, si and di     A  those, bx and the second operand
 *      V  VEX's own operand     W  that and the first
 *      !  it traps, or leaves the stack or the code in a state that is not followed */
static const char outputs[] = "eEgGaa!!eEgGaa!!"
			      "eEgGaa!!eEgGaa!!"
			      "eEgGaa!aeEgGaa!a"
			      "eEgGaa!a......!a"
			      "EEEEEEEEEEEEEEEE"
			      "................"
			      "!!!G!!!!.G.Gaaaa"
			      "................"
			      "eE!E..xXeEgGEG.!"
			      "aAAAAAAAaa!....a"
			      "aa..aaaa..aaaaaa"
			      "eeeeeeeeEEEEEEEE"
			      "eE..!!eE!.!!!a!!"
			      "eEeE!!!a.......a"
			      "aaa.aa....!.aa.."
			      "!!!!!.eE......eE"
			      /* After 0f. */
			      "EaGG!a!!..!!!..."
			      "................"
			      "!!!!!!!!....GG.."
			      "!a!a!!!!!!!!!!!!"
			      "GGGGGGGGGGGGGGGG"
			      "G..............."
			      "................"
			      "................"
			      "................"
			      "eeeeeeeeeeeeeeee"
			      "!!A.EE!a!!!EEE.G"
			      "AAGEGGGGG!EEGGGG"
			      "xX...G.AEEEEEEEE"
			      ".......G........"
			      "................"
			      "...............!";

struct decoder {
	const struct arch *arch;
	struct x86_encoding code;
	uint64_t next; /* the address after the instruction */
	struct instruction *instruction;
};

static uint8_t in_dwarf(const struct decoder *decoder, uint8_t number)
{
	static const uint8_t wide[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return decoder->arch->word_size == 8 && number < sizeof wide ? wide[number] : number;
}

static void change(const struct decoder *decoder, uint8_t number, bool is_byte)
{
	/* Without a REX prefix, 4 to 7 are the second bytes of the first four. */
	if (is_byte && !decoder->code.has_rex)
		number &= 3;
	clobber(decoder->instruction, in_dwarf(decoder, number));
}

/* VEX gives many opcodes other meanings, of which few have to do with general registers. */
static char vector_output(const struct x86_encoding *code)
{
	switch (code->opcode) {
	case MAP_0F | 0x2c:
	case MAP_0F | 0x2d:
	case MAP_0F | 0x50:
	case MAP_0F | 0x93:
	case MAP_0F | 0xc5:
	case MAP_0F | 0xd7:
	case MAP_0F3A | 0xf0:
		return 'G';
	case MAP_0F | 0x7e:
		return code->prefix == 0xf3 ? '.' : 'E';
	case MAP_0F3A | 0x14 ... MAP_0F3A | 0x17:
		return 'E';
	case MAP_0F3A | 0x60 ... MAP_0F3A | 0x63:
		return 'a';
	case MAP_0F38 | 0xf3:
		return 'V';
	case MAP_0F38 | 0xf6:
		return code->has_vex ? 'W' : 'G';
	default:
		return code->opcode >> 4 == (MAP_0F38 | 0xf0) >> 4 ? 'G' : '.';
	}
}

static char output_of(const struct x86_encoding *code)
{
	unsigned operation = code->reg & 7;

	if (code->has_vex || code->opcode >= MAP_0F38 || code->opcode == (MAP_0F | 0x7e))
		return vector_output(code);
	if (code->opcode >> 2 == 0x80 >> 2 && operation == 7) /* cmp */
		return '.';
	if (code->opcode >> 1 == 0xf6 >> 1 && operation != 2 && operation != 3)
		return operation < 2 ? '.' : 'a'; /* test; multiplying and dividing */
	if (code->opcode == (MAP_0F | 0xba) && operation == 4) /* bt */
		return '.';
	if (code->opcode == 0x90 && code->rm == AX) /* nop */
		return '.';
	return outputs[code->opcode];
}

static void change_outputs(const struct decoder *decoder)
{
	static const uint8_t implied[] = { AX, CX, DX, SI, DI };
	const struct x86_encoding *code = &decoder->code;
	char output = output_of(code);
	bool is_byte = output == 'e' || output == 'g' || output == 'x';
	int word_form = is_byte ? output - 'a' + 'A' : output;

	if ((word_form == 'E' || word_form == 'X' || output == 'A') && !code->is_in_memory)
		change(decoder, code->rm, is_byte);
	if (word_form == 'G' || word_form == 'X' || output == 'W')
		change(decoder, code->reg, is_byte);
	if (output == 'V' || output == 'W')
		change(decoder, code->vex_register, false);
	for (size_t i = 0; (output == 'a' || output == 'A') && i < sizeof implied; i++)
		change(decoder, implied[i], false);
	if (code->opcode == (MAP_0F | 0xa2)) /* cpuid */
		change(decoder, BX, false);
	if (output == '!')
		decoder->instruction->flow = FLOW_STOP;
}

/* `number` is DWARF's, or NO_REGISTER for a value that does not matter. */
static void move_over_stack(const struct decoder *decoder, bool pops, uint8_t number)
{
	int32_t word = decoder->arch->word_size;

	set_transfer(decoder->instruction, pops, decoder->arch->sp, pops ? 0 : -word,
		     pops ? word : -word);
	transfer_register(decoder->instruction, number, true);
	if (decoder->code.operand_size == 2 || (pops && number == decoder->arch->sp))
		clobber(decoder->instruction, decoder->arch->sp);
}

static bool decode_stack_operation(const struct decoder *decoder)
{
	const struct x86_encoding *code = &decoder->code;
	const struct arch *arch = decoder->arch;
	uint8_t operand = code->is_in_memory ? NO_REGISTER : in_dwarf(decoder, code->rm);

	if (code->opcode >> 4 == 5) {
		move_over_stack(decoder, code->opcode & 8, operand);
	} else if (code->opcode == 0x68 || code->opcode == 0x6a || code->opcode == 0x9c ||
		   code->opcode == 0x9d) {
		move_over_stack(decoder, code->opcode == 0x9d, NO_REGISTER);
	} else if ((code->opcode == 0xff && (code->reg & 7) == 6) ||
		   (code->opcode == 0x8f && !code->reg)) {
		move_over_stack(decoder, code->opcode == 0x8f, operand);
	} else if (code->opcode == 0xc9) { /* leave */
		set_sum(decoder->instruction, arch->sp, arch->fp, 0);
		move_over_stack(decoder, true, arch->fp);
	} else {
		return false;
	}
	return true;
}

/* A jump through a fixed address is a stub's. Compilers for Windows' ABI, .NET's too, mark any
 * other tail call with a prefix that means nothing else. */
static void decode_indirect_jump(const struct decoder *decoder)
{
	const struct x86_encoding *code = &decoder->code;
	struct instruction *instruction = decoder->instruction;

	jump_to_register(instruction,
			 code->is_in_memory ? NO_REGISTER : in_dwarf(decoder, code->rm));
	if (code->is_in_memory && code->is_indexed)
		instruction->flow = FLOW_JUMP_THROUGH_TABLE;
	instruction->is_tail_call =
		code->operand_size == 8 || (code->is_in_memory && code->rm >= X86_BASE_IS_PC);
}

static bool decode_flow(const struct decoder *decoder)
{
	const struct x86_encoding *code = &decoder->code;
	struct instruction *instruction = decoder->instruction;
	unsigned opcode = code->opcode, operation = code->reg & 7;
	bool is_conditional =
		opcode >> 4 == 7 || opcode >> 4 == (MAP_0F | 0x80) >> 4 || opcode >> 2 == 0xe0 >> 2;

	if (is_conditional || opcode == 0xe9 || opcode == 0xeb) {
		set_flow(instruction, FLOW_JUMP, decoder->next, code->immediate);
		instruction->condition = is_conditional ? CONDITION_OTHER : CONDITION_ALWAYS;
	} else if (opcode == 0xe8 && !code->immediate) { /* how 32-bit code finds its own address */
		move_over_stack(decoder, false, NO_REGISTER);
	} else if (opcode == 0xe8) {
		set_flow(instruction, FLOW_CALL, decoder->next, code->immediate);
	} else if (opcode == 0xc2 || opcode == 0xc3) {
		move_over_stack(decoder, true, decoder->arch->pc);
		jump_to_register(instruction, decoder->arch->pc);
		instruction->released = (uint16_t)code->immediate;
	} else if (opcode == 0xff && operation == 4) {
		decode_indirect_jump(decoder);
	} else if (opcode == 0xff && operation >= 2 && operation <= 5) {
		instruction->flow = operation == 2 ? FLOW_CALL : FLOW_STOP;
	} else {
		return false;
	}
	return true;
}

static bool decode_move_with_memory(const struct decoder *decoder)
{
	const struct x86_encoding *code = &decoder->code;
	uint8_t reg = in_dwarf(decoder, code->reg), base = in_dwarf(decoder, code->rm);

	if (code->is_indexed || code->rm >= X86_BASE_IS_PC)
		return false;
	if (code->opcode == 0x8d) { /* lea */
		set_sum(decoder->instruction, reg, base, code->displacement);
	} else if (code->opcode == 0x89 || code->opcode == 0x8b) {
		set_transfer(decoder->instruction, code->opcode == 0x8b, base,
			     (int32_t)code->displacement, 0);
		transfer_register(decoder->instruction, reg, true);
	} else {
		return false;
	}
	return true;
}

static bool decode_sum(const struct decoder *decoder)
{
	const struct x86_encoding *code = &decoder->code;
	struct instruction *instruction = decoder->instruction;
	uint8_t reg = in_dwarf(decoder, code->reg), rm = in_dwarf(decoder, code->rm);
	uint8_t to = code->opcode & 2 ? reg : rm, from = code->opcode & 2 ? rm : reg;
	unsigned either_way = code->opcode & ~2U, operation = code->reg & 7;

	if (code->opcode >> 3 == 0xb8 >> 3 && code->operand_size > 2 && code->immediate >= 0) {
		set_sum(instruction, rm, NO_REGISTER, code->immediate);
		return true;
	}
	if (code->operand_size != decoder->arch->word_size)
		return false;
	if (code->is_in_memory)
		return decode_move_with_memory(decoder);
	if (either_way == 0x89)
		set_sum(instruction, to, from, 0);
	else if (either_way == 0x01 || either_way == 0x29)
		instruction->sum = (struct sum){ to, to, from, either_way == 0x29, 0 };
	else if (either_way == 0x81 && (operation == 0 || operation == 5))
		set_sum(instruction, rm, rm, operation ? -code->immediate : code->immediate);
	else
		return false;
	return true;
}

void x86_decode(const struct arch *arch, uint64_t address, struct cursor bytes,
		struct instruction *instruction)
{
	struct decoder decoder = { .arch = arch, .instruction = instruction };

	if (!x86_split(bytes, arch->word_size == 8, &decoder.code)) {
		instruction->size = 1;
		instruction->flow = FLOW_STOP;
		return;
	}
	instruction->size = decoder.code.size;
	decoder.next = address + decoder.code.size;
	if (decoder.code.has_vex ||
	    !(decode_stack_operation(&decoder) || decode_flow(&decoder) || decode_sum(&decoder)))
		change_outputs(&decoder);
}
