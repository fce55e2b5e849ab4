#include "unwind/tables/cfi_program.h"

#include <dwarf.h>

/* Compilers nest DW_CFA_remember_state one deep. */
enum { MOST_REMEMBERED = 8 };

struct state {
	struct frame_row row;
	int32_t cfa_offset;
};

struct program {
	const struct cfi_section *section;
	const struct cie *cie;
	struct cursor code;
	uint64_t location, row_start;
	struct frame_row *row;
	struct frame_row initial;
	uint64_t ever_saved; /* a bit for each register */
	int32_t cfa_offset; /* it outlasts an expression, as it does for libgcc */
	size_t remembered_count;
	struct state remembered[MOST_REMEMBERED];
};

static int32_t narrow(struct program *program, uint64_t number)
{
	if ((int64_t)number != (int32_t)number)
		cursor_fail(&program->code);
	return (int32_t)number;
}

static int32_t read_factored(struct program *program, bool is_signed)
{
	return narrow(program, cursor_leb128(&program->code, is_signed) *
				       (uint64_t)program->cie->data_alignment);
}

static struct register_rule read_expression(struct program *program, enum recovery recovery)
{
	int32_t size = narrow(program, cursor_uleb(&program->code));

	return (struct register_rule){ cursor_take(&program->code, (uint64_t)size), size,
				       recovery };
}

static struct register_rule numbered(enum recovery recovery, int32_t number)
{
	return (struct register_rule){ .recovery = recovery, .number = number };
}

/* NO_REGISTER for one that no walk needs. PowerPC's link register has one number in .eh_frame and
 * may have another in .debug_frame, and its signal frames make up a third for the pc. */
static uint8_t register_of(const struct cie *cie, uint64_t column)
{
	if (column < NUMBERED_REGISTERS)
		return (uint8_t)column;
	if (column == 65 || (column == 108 && cie->return_register == 108))
		return EXTRA_LINK;
	return column == cie->return_register ? EXTRA_PC : NO_REGISTER;
}

static void set_rule(struct program *program, uint64_t target, struct register_rule rule)
{
	uint8_t number = register_of(program->cie, target);

	if (number == NO_REGISTER)
		return;
	program->row->registers[number] = rule;
	if (rule.recovery == RECOVER_AT_OFFSET)
		program->ever_saved |= REGISTER_BIT(number);
}

static struct register_rule initial_rule(const struct program *program, uint64_t target)
{
	uint8_t number = register_of(program->cie, target);

	return program->initial.registers[number == NO_REGISTER ? 0 : number];
}

/* For the instructions whose first operand is a register, which has been read. */
static struct register_rule read_rule(struct program *program, uint8_t operation, uint64_t target)
{
	switch (operation) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return numbered(RECOVER_AT_OFFSET,
				read_factored(program, operation == DW_CFA_offset_extended_sf));
	case DW_CFA_GNU_negative_offset_extended:
		return numbered(RECOVER_AT_OFFSET,
				narrow(program, -(uint64_t)read_factored(program, false)));
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return numbered(RECOVER_IS_OFFSET,
				read_factored(program, operation == DW_CFA_val_offset_sf));
	case DW_CFA_restore_extended:
		return initial_rule(program, target);
	case DW_CFA_undefined:
		return numbered(RECOVER_UNDEFINED, 0);
	case DW_CFA_same_value:
		return numbered(RECOVER_SAME, 0);
	case DW_CFA_register:
		return numbered(RECOVER_IN_REGISTER,
				register_of(program->cie, cursor_uleb(&program->code)));
	case DW_CFA_expression:
		return read_expression(program, RECOVER_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(program, RECOVER_IS_EXPRESSION);
	default:
		cursor_fail(&program->code);
		return numbered(RECOVER_UNDEFINED, 0);
	}
}

static void read_cfa_register(struct program *program)
{
	struct frame_row *row = program->row;

	row->cfa_register = (uint32_t)narrow(program, cursor_uleb(&program->code));
	row->cfa = numbered(RECOVER_IS_OFFSET, program->cfa_offset);
}

static void read_cfa_offset(struct program *program, bool factored)
{
	program->cfa_offset = factored ? read_factored(program, true)
				       : narrow(program, cursor_uleb(&program->code));
	program->row->cfa = numbered(RECOVER_IS_OFFSET, program->cfa_offset);
}

static void restore_state(struct program *program, const struct state *state)
{
	*program->row = state->row;
	program->cfa_offset = state->cfa_offset;
}

static void advance(struct program *program, uint64_t delta)
{
	program->location += delta * program->cie->code_alignment;
}

static void run_extended(struct program *program, uint8_t operation)
{
	struct cursor *code = &program->code;

	switch (operation) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* signatures are taken off all return addresses */
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(code);
		break;
	case DW_CFA_set_loc:
		program->location =
			cfi_read_pointer(program->section, code, program->cie->pointer_encoding);
		break;
	case DW_CFA_advance_loc1:
		advance(program, cursor_u8(code));
		break;
	case DW_CFA_advance_loc2:
		advance(program, cursor_u16(code));
		break;
	case DW_CFA_advance_loc4:
		advance(program, cursor_u32(code));
		break;
	case DW_CFA_remember_state:
		if (program->remembered_count == MOST_REMEMBERED)
			cursor_fail(code);
		else
			program->remembered[program->remembered_count++] =
				(struct state){ *program->row, program->cfa_offset };
		break;
	case DW_CFA_restore_state:
		if (program->remembered_count == 0)
			cursor_fail(code);
		else
			restore_state(program, &program->remembered[--program->remembered_count]);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		read_cfa_register(program);
		read_cfa_offset(program, operation == DW_CFA_def_cfa_sf);
		break;
	case DW_CFA_def_cfa_register:
		read_cfa_register(program);
		break;
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		read_cfa_offset(program, operation == DW_CFA_def_cfa_offset_sf);
		break;
	case DW_CFA_def_cfa_expression:
		program->row->cfa = read_expression(program, RECOVER_IS_EXPRESSION);
		break;
	default: {
		uint64_t target = cursor_uleb(code);

		set_rule(program, target, read_rule(program, operation, target));
	}
	}
}

static bool run(struct program *program, struct cursor code, uint64_t address)
{
	program->code = code;
	while (program->code.left && program->location <= address) {
		uint8_t byte = cursor_u8(&program->code);
		uint8_t operand = byte & 0x3f;

		if (program->location > program->row_start)
			program->row_start = program->location;
		switch (byte & 0xc0) {
		case DW_CFA_advance_loc:
			advance(program, operand);
			break;
		case DW_CFA_offset:
			set_rule(program, operand,
				 read_rule(program, DW_CFA_offset_extended, operand));
			break;
		case DW_CFA_restore:
			set_rule(program, operand, initial_rule(program, operand));
			break;
		default:
			run_extended(program, byte);
		}
	}
	return !program->code.overrun;
}

bool cfi_program_run(const struct cfi_section *section, struct fde *fde, uint64_t address,
		     struct frame_row *row)
{
	struct program program; /* set field by field, as `remembered` is large */

	*row = (struct frame_row){
		.return_register = register_of(&fde->cie, fde->cie.return_register),
		.is_signal_frame = fde->cie.is_signal_frame,
		.swapped = section->bytes.swapped,
	};
	program.section = section;
	program.cie = &fde->cie;
	program.location = program.row_start = fde->start;
	program.row = row;
	program.initial = *row;
	program.ever_saved = 0;
	program.cfa_offset = 0;
	program.remembered_count = 0;
	if (!run(&program, fde->cie.instructions, address))
		return false;
	program.initial = *row;
	if (!run(&program, fde->instructions, address))
		return false;
	fde->ever_saved = program.ever_saved;
	fde->row_start = program.row_start;
	fde->row_end = address < program.location && program.location < fde->end ? program.location
										 : fde->end;
	return row->cfa.recovery != RECOVER_SAME;
}
