#include "binary/disasm/disassembler.h"

#include <stdlib.h>

#ifdef HAVE_CAPSTONE
#include "base/shared_library.h"

#include <capstone/capstone.h>

#define TEXT_OF(number) #number
#define PACKAGE(version) "libcapstone" TEXT_OF(version)
#define SONAME(version) "libcapstone.so." TEXT_OF(version)

// clang-format off
#define FUNCTIONS(X) \
	X(cs_open) X(cs_option) X(cs_malloc) X(cs_disasm_iter) X(cs_free) X(cs_close)
// clang-format on

SHARED_LIBRARY(FUNCTIONS, SONAME(CS_API_MAJOR), PACKAGE(CS_API_MAJOR));

struct disassembler {
	csh handle;
	cs_insn *instruction; /* NULL until a style is chosen */
	cs_arch arch;
	cs_mode mode;
	bool is_intel;
};

static void close_handle(struct disassembler *disassembler)
{
	if (!disassembler->instruction)
		return;
	calls.cs_free(disassembler->instruction, 1);
	calls.cs_close(&disassembler->handle);
	disassembler->instruction = NULL;
}

static bool find_mode(struct code_style style, cs_arch *arch, cs_mode *mode)
{
	const GElf_Ehdr *file = style.file;
	/* ARM's usual big-endian files have little-endian code. */
	bool is_big_endian = file->e_ident[EI_DATA] == ELFDATA2MSB &&
			     file->e_machine != EM_AARCH64 &&
			     !(file->e_machine == EM_ARM && (file->e_flags & EF_ARM_BE8));
	const struct {
		uint16_t machine;
		cs_arch arch;
		cs_mode mode;
	} known[] = {
		{ EM_X86_64, CS_ARCH_X86, CS_MODE_64 },
		{ EM_386, CS_ARCH_X86, CS_MODE_32 },
		{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM },
		{ EM_ARM, CS_ARCH_ARM, style.is_thumb ? CS_MODE_THUMB : CS_MODE_ARM },
		{ EM_PPC, CS_ARCH_PPC, CS_MODE_32 },
		{ EM_PPC64, CS_ARCH_PPC, CS_MODE_64 },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (known[i].machine == file->e_machine) {
			*arch = known[i].arch;
			*mode = known[i].mode | (is_big_endian ? CS_MODE_BIG_ENDIAN : 0);
			return true;
		}
	return false;
}

bool disassembler_choose(struct disassembler *disassembler, struct code_style style,
			 struct error *error)
{
	struct error cause;
	cs_arch arch;
	cs_mode mode;

	if (!shared_library_load(&library, &cause))
		return fail(error, "cannot disassemble: %.900s", cause.message);
	if (!find_mode(style, &arch, &mode))
		return fail(error, "plumb cannot disassemble code of ELF machine %u",
			    style.file->e_machine);
	if (disassembler->instruction && arch == disassembler->arch && mode == disassembler->mode &&
	    style.is_intel == disassembler->is_intel)
		return true;
	close_handle(disassembler);
	if (calls.cs_open(arch, mode, &disassembler->handle) != CS_ERR_OK)
		return fail(error, "Capstone was built without ELF machine %u",
			    style.file->e_machine);
	calls.cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (arch == CS_ARCH_X86 && !style.is_intel) /* as in perf */
		calls.cs_option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	disassembler->instruction = allocated(calls.cs_malloc(disassembler->handle));
	disassembler->arch = arch;
	disassembler->mode = mode;
	disassembler->is_intel = style.is_intel;
	return true;
}

static bool is_in_group(const cs_insn *instruction, uint8_t group)
{
	return memchr(instruction->detail->groups, group, instruction->detail->groups_count);
}

/* Capstone 4 does not put all of PowerPC's branches in groups, so they go by their encoding. */
static void follow_powerpc(uint32_t word, uint64_t address, struct decoded_instruction *decoded)
{
	enum { CONDITIONAL = 16, PLAIN = 18, TO_REGISTER = 19, TO_LINK = 16, TO_COUNTER = 528 };
	unsigned opcode = word >> 26, extended = word >> 1 & 0x3ff;
	bool is_absolute = word & 2, links = word & 1;

	decoded->has_target = opcode == CONDITIONAL || opcode == PLAIN;
	if (decoded->has_target)
		decoded->target = (is_absolute ? 0 : address) +
				  (uint64_t)(opcode == PLAIN ? (int32_t)(word << 6) >> 6 & ~3
							     : (int16_t)word & ~3);
	else if (opcode != TO_REGISTER || (extended != TO_LINK && extended != TO_COUNTER))
		return;
	decoded->control = links					 ? CALLS
			   : !decoded->has_target && extended == TO_LINK ? RETURNS
									 : JUMPS;
}

static bool last_operand_is_number(const struct disassembler *disassembler, uint64_t *number)
{
	const cs_detail *detail = disassembler->instruction->detail;

	if (disassembler->arch == CS_ARCH_X86 && detail->x86.op_count == 1) {
		*number = (uint64_t)detail->x86.operands[0].imm;
		return detail->x86.operands[0].type == X86_OP_IMM;
	}
	if (disassembler->arch == CS_ARCH_ARM && detail->arm.op_count) {
		*number = (uint32_t)detail->arm.operands[detail->arm.op_count - 1].imm;
		return detail->arm.operands[detail->arm.op_count - 1].type == ARM_OP_IMM;
	}
	if (disassembler->arch == CS_ARCH_ARM64 && detail->arm64.op_count) {
		*number = (uint64_t)detail->arm64.operands[detail->arm64.op_count - 1].imm;
		return detail->arm64.operands[detail->arm64.op_count - 1].type == ARM64_OP_IMM;
	}
	return false;
}

static enum control control_of(const struct disassembler *disassembler)
{
	const cs_insn *instruction = disassembler->instruction;

	if (is_in_group(instruction, CS_GRP_CALL) ||
	    (disassembler->arch == CS_ARCH_ARM64 &&
	     (instruction->id == ARM64_INS_BL || instruction->id == ARM64_INS_BLR)))
		return CALLS;
	if (is_in_group(instruction, CS_GRP_RET))
		return RETURNS;
	return is_in_group(instruction, CS_GRP_JUMP) ||
			       is_in_group(instruction, CS_GRP_BRANCH_RELATIVE)
		       ? JUMPS
		       : GOES_ON;
}

bool disassembler_decode(struct disassembler *disassembler, struct cursor code, uint64_t address,
			 struct decoded_instruction *decoded)
{
	const cs_insn *instruction = disassembler->instruction;
	uint64_t next = address;

	if (!calls.cs_disasm_iter(disassembler->handle, &code.at, &code.left, &next,
				  disassembler->instruction))
		return false;
	*decoded = (struct decoded_instruction){ instruction->mnemonic, instruction->op_str,
						 .size = instruction->size };
	if (disassembler->arch == CS_ARCH_PPC) {
		bool is_big_endian = disassembler->mode & CS_MODE_BIG_ENDIAN;

		follow_powerpc(load_u32(instruction->bytes, is_big_endian != HOST_IS_BIG_ENDIAN),
			       address, decoded);
		return true;
	}
	decoded->control = control_of(disassembler);
	decoded->has_target = (decoded->control == CALLS || decoded->control == JUMPS) &&
			      last_operand_is_number(disassembler, &decoded->target);
	return true;
}
#else
struct disassembler {
	char nothing;
};

static void close_handle(struct disassembler *disassembler)
{
	(void)disassembler;
}

bool disassembler_choose(struct disassembler *disassembler, struct code_style style,
			 struct error *error)
{
	(void)disassembler;
	(void)style;
	return fail(error,
		    "this plumb was built without a disassembler; libcapstone-dev enables it");
}

bool disassembler_decode(struct disassembler *disassembler, struct cursor code, uint64_t address,
			 struct decoded_instruction *decoded)
{
	(void)disassembler;
	(void)code;
	(void)address;
	(void)decoded;
	return false;
}
#endif

struct disassembler *disassembler_new(void)
{
	return allocate_zeroed(1, sizeof(struct disassembler));
}

void disassembler_free(struct disassembler *disassembler)
{
	if (disassembler)
		close_handle(disassembler);
	free(disassembler);
}
