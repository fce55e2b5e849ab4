#include "binary/types/x86_access.h"

#include "binary/image/image.h"
#include "binary/rules/rules.h"
#include "binary/symbols/symbols.h"
#include "unwind/arch/instruction.h"
#include "unwind/arch/x86_encoding.h"

#include <dwarf.h>

enum { LARGEST_FUNCTION = 1 << 18, MOST_STEPS = 256, MOV_FROM_MEMORY = 0x8b, LEA = 0x8d };

struct decoded {
	uint64_t address;
	struct x86_encoding encoding;
	struct instruction effect;
	bool is_target; /* so other ways than from the one before lead to it */
};

struct search {
	struct variable_index *variables;
	struct binary *binary;
	uint64_t to_offset;
	ARRAY(struct decoded) code; /* the whole function */
	struct scope scope;
	unsigned steps_left;
};

/* A register's value, plus a number, plus maybe an index. */
struct address_sum {
	unsigned base; /* as DWARF numbers it */
	int64_t displacement;
	bool is_indexed;
};

/* A jump through a table may lead to whatever follows a jump, and no search goes back past one. */
static void mark_targets(struct search *search)
{
	struct map targets = { 0 };

	array_for_each (instruction, &search->code)
		if (instruction->effect.flow == FLOW_JUMP)
			*map_slot(&targets, instruction->effect.target, 0) = 0;
	for (size_t i = 0; i < search->code.count; i++) {
		struct decoded *instruction = &search->code.items[i];
		const struct instruction *before = i ? &instruction[-1].effect : NULL;

		instruction->is_target =
			!before || map_get(&targets, instruction->address, 0) != MAP_ABSENT ||
			(before->flow != FLOW_ON &&
			 (before->flow != FLOW_JUMP || before->condition == CONDITION_ALWAYS));
	}
	map_free(&targets);
}

/* Returns the index of the instruction at that offset, or SIZE_MAX. */
static size_t read_function(struct search *search, uint64_t offset)
{
	const struct arch *arch = arch_of_elf(EM_X86_64);
	const struct symbol_place symbol = symbols_at(search->binary, offset);
	const bool is_whole = symbol.name && symbol.size <= LARGEST_FUNCTION;
	const uint64_t start = is_whole ? offset - symbol.offset : offset;
	struct cursor bytes = symbols_code_at(search->binary, start,
					      is_whole ? symbol.size : X86_LONGEST_INSTRUCTION);
	struct decoded next = { .address = start - search->to_offset };
	size_t found = SIZE_MAX;

	bytes.swapped = HOST_IS_BIG_ENDIAN;
	while (x86_split(bytes, true, &next.encoding)) {
		next.effect = (struct instruction){ .condition = CONDITION_ALWAYS,
						    .sum.to = NO_REGISTER };
		x86_decode(arch, next.address, bytes, &next.effect);
		found = next.address + search->to_offset == offset ? search->code.count : found;
		array_push(&search->code, next);
		cursor_take(&bytes, next.encoding.size);
		next.address += next.encoding.size;
	}
	mark_targets(search);
	return found;
}

/* Where the function's frame starts, as a register plus a number. */
static bool find_frame_base(struct search *search, uint64_t address, struct address_sum *base)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(&search->scope.function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, address, &steps, &count, 1) != 1 || count != 1)
		return false;
	if (steps->atom != DW_OP_call_frame_cfa) {
		*base = (struct address_sum){ .base = (unsigned)(steps->atom - DW_OP_reg0) };
		return steps->atom >= DW_OP_reg0 && steps->atom <= DW_OP_reg31;
	}

	const struct unwind_rule *rule = rules_at(search->binary, address + search->to_offset);

	*base = (struct address_sum){ rule->row.cfa_register,
				      .displacement = rule->row.cfa.number };
	return rule->kind <= RULE_FROM_ROW && rule->row.cfa.recovery == RECOVER_IS_OFFSET;
}

/* Past the end of what a pointer points to, only an index shows that there is another. */
static bool point_into(Dwarf_Die *pointer, struct address_sum sum, struct typed_place *place)
{
	if (!type_pointee(pointer, &place->type))
		return false;

	const int64_t size = (int64_t)type_size(&place->type);

	place->offset = sum.is_indexed ? (sum.displacement % size + size) % size : sum.displacement;
	return place->offset >= 0 && place->offset < size;
}

static bool try_variable(struct search *search, Dwarf_Die *variable, uint64_t address,
			 struct address_sum sum, struct typed_place *place)
{
	Dwarf_Attribute location;
	struct address_sum at = { 0 };
	Dwarf_Die type;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation_addr(&location, address, &steps, &count, 1) != 1 || !count ||
	    count > 2 || !die_type(variable, &type))
		return false;
	if (count == 1 && steps->atom == DW_OP_reg0 + sum.base)
		return point_into(&type, sum, place);
	if (steps->atom >= DW_OP_breg0 && steps->atom <= DW_OP_breg31)
		at.base = (unsigned)(steps->atom - DW_OP_breg0);
	else if (steps->atom != DW_OP_fbreg || !find_frame_base(search, address, &at))
		return false;
	if (at.base != sum.base)
		return false;
	sum.displacement =
		(int64_t)((uint64_t)sum.displacement - (uint64_t)at.displacement - steps->number);
	if (count == 2)
		return steps[1].atom == DW_OP_stack_value && point_into(&type, sum, place);
	*place = (struct typed_place){ type, sum.displacement };
	return (uint64_t)sum.displacement < type_size(&type);
}

/* Where an inlined function's variable is in its caller's register, the inner one is the more
 * exact. */
static bool try_scope(struct search *search, uint64_t address, struct address_sum sum,
		      struct typed_place *place)
{
	variable_index_find_scope(search->variables, address, &search->scope);
	for (size_t i = search->scope.variables.count; i--;)
		if (try_variable(search, &search->scope.variables.items[i], address, sum, place))
			return true;
	return false;
}

static bool writes(const struct instruction *effect, unsigned number)
{
	bool is_written = effect->sum.to == number || (effect->clobbered & REGISTER_BIT(number)) ||
			  (effect->transfer.writeback && effect->transfer.base == number);

	for (unsigned i = 0; effect->transfer.loads && i < effect->transfer.count; i++)
		is_written |= effect->transfer.registers[i] == number;
	return is_written;
}

static unsigned dwarf_number(unsigned number)
{
	static const uint8_t first[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return number < COUNT_OF(first) ? first[number] : number;
}

// NOLINTBEGIN(misc-no-recursion): the steps are limited
static bool find_sum(struct search *search, size_t index, struct address_sum sum,
		     struct typed_place *place);

/* `more` is added to the address of that instruction's operand. */
static bool find_operand(struct search *search, size_t index, struct address_sum more,
			 struct typed_place *place)
{
	const struct decoded *instruction = &search->code.items[index];
	const struct x86_encoding *code = &instruction->encoding;
	const int64_t displacement = more.displacement + code->displacement;

	if (code->rm == X86_BASE_IS_PC || code->rm == X86_NO_BASE)
		return variable_index_find_static(
			search->variables,
			(code->rm == X86_NO_BASE ? 0 : instruction->address + code->size) +
				(uint64_t)displacement,
			place);
	return find_sum(search, index,
			(struct address_sum){ dwarf_number(code->rm), displacement,
					      more.is_indexed || code->is_indexed },
			place);
}

/* The instruction has given the sum's register its value. */
static bool follow_write(struct search *search, size_t index, struct address_sum sum,
			 struct typed_place *place)
{
	const struct decoded *instruction = &search->code.items[index];
	const struct x86_encoding *code = &instruction->encoding;
	const struct sum *set = &instruction->effect.sum;
	const bool is_whole_operand =
		code->is_in_memory && code->operand_size == 8 && !code->has_vex;
	struct typed_place pointer;

	if (is_whole_operand && code->opcode == LEA)
		return find_operand(search, index, sum, place);
	if (is_whole_operand && code->opcode == MOV_FROM_MEMORY)
		return find_operand(search, index, (struct address_sum){ 0 }, &pointer) &&
		       typed_place_enter_members(&pointer) && !pointer.offset &&
		       point_into(&pointer.type, sum, place);
	if (set->to != sum.base || set->from == NO_REGISTER || set->other != NO_REGISTER)
		return false;
	return find_sum(
		search, index,
		(struct address_sum){ set->from, sum.displacement + set->constant, sum.is_indexed },
		place);
}

/* Goes back from just before that instruction, for as long as there is only one way to it. */
static bool find_sum(struct search *search, size_t index, struct address_sum sum,
		     struct typed_place *place)
{
	for (; search->steps_left; index--) {
		search->steps_left--;
		if (try_scope(search, search->code.items[index].address, sum, place))
			return true;
		if (search->code.items[index].is_target)
			return false;
		if (writes(&search->code.items[index - 1].effect, sum.base))
			return follow_write(search, index - 1, sum, place);
	}
	return false;
}
// NOLINTEND(misc-no-recursion)

static enum access_outcome find_access(struct search *search, size_t index,
				       struct typed_place *place)
{
	const struct x86_encoding *code = &search->code.items[index].encoding;
	const unsigned opcode = code->opcode;

	if (!code->is_in_memory)
		return (opcode >= 0x50 && opcode <= 0x5f) || opcode == 0xe8 || opcode == 0xc3 ||
				       opcode == 0xc9
			       ? ACCESS_OF_STACK
			       : ACCESS_UNKNOWN;
	if (opcode == LEA || opcode == (MAP_0F | 0x1f)) /* the second does nothing */
		return ACCESS_UNKNOWN;
	return find_operand(search, index, (struct address_sum){ 0 }, place) ? ACCESS_TYPED
									     : ACCESS_UNKNOWN;
}

enum access_outcome x86_access_find(struct variable_index *variables, struct binary *binary,
				    uint64_t offset, struct typed_place *place)
{
	struct search search = { variables, binary, .steps_left = MOST_STEPS };
	const struct image *image = binary_has_file_offsets(binary) ? image_of(binary) : NULL;
	uint64_t address = offset - symbols_of(binary)->vmlinux_shift;

	if (image ? !image_address_of(binary, offset, &address) : binary->kind != BINARY_KERNEL)
		return ACCESS_UNKNOWN;
	if (!symbols_code_at(binary, offset, 1).left ||
	    symbols_code_header(binary)->e_machine != EM_X86_64)
		return ACCESS_UNKNOWN;
	search.to_offset = offset - address;

	const size_t index = read_function(&search, offset);
	const enum access_outcome outcome =
		index == SIZE_MAX ? ACCESS_UNKNOWN : find_access(&search, index, place);

	array_free(&search.code);
	array_free(&search.scope.variables);
	return outcome;
}
