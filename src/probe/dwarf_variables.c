#include "probe/dwarf_variables.h"

#include "probe/dwarf_types.h"
#include "probe/probe_registers.h"

#include <dwarf.h>
#include <inttypes.h>

struct locator {
	struct probed_binary *binary;
	uint64_t address;
	Dwarf_Die *frame; /* the function that is not inlined */
};

static struct value in_register(const struct locator *locator, uint64_t number, bool is_address,
				uint64_t offset)
{
	const char *name = probe_register_of_dwarf(&locator->binary->arena,
						   locator->binary->code->header.e_machine, number);

	return (struct value){ !name	    ? VALUE_GONE
			       : is_address ? VALUE_IN_MEMORY
					    : VALUE_DIRECT,
			       name, .offset = (int64_t)offset };
}

static struct value constant(const struct locator *locator, uint64_t number)
{
	return (struct value){ VALUE_DIRECT, .base = arena_format(&locator->binary->arena,
								  "\\%#" PRIx64, number) };
}

static struct value from_register(const struct locator *locator, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return in_register(locator, op->atom - (unsigned)DW_OP_reg0, false, 0);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return in_register(locator, op->atom - (unsigned)DW_OP_breg0, true, op->number);
	if (op->atom == DW_OP_regx || op->atom == DW_OP_bregx)
		return in_register(locator, op->number, op->atom == DW_OP_bregx, op->number2);
	return (struct value){ .place = VALUE_GONE };
}

static struct value canonical_frame(const struct locator *locator)
{
	Dwarf_CFI *tables[] = { locator->binary->eh_frame, dwarf_getcfi(locator->binary->dwarf) };
	struct value value = { .place = VALUE_GONE };

	for (size_t i = 0; i < COUNT_OF(tables) && value.place == VALUE_GONE; i++) {
		Dwarf_Frame *frame;
		Dwarf_Op *ops;
		size_t count;

		if (!tables[i] || dwarf_cfi_addrframe(tables[i], locator->address, &frame) != 0)
			continue;
		if (dwarf_frame_cfa(frame, &ops, &count) == 0 && count == 1)
			value = from_register(locator, ops);
		free(frame);
	}
	return value;
}

static size_t expression_of(const struct locator *locator, Dwarf_Die *die, unsigned name,
			    Dwarf_Attribute *attribute, Dwarf_Op **ops)
{
	size_t count;

	return dwarf_attr(die, name, attribute) &&
			       dwarf_getlocation_addr(attribute, locator->address, ops, &count,
						      1) == 1
		       ? count
		       : 0;
}

static struct value in_frame(const struct locator *locator, uint64_t offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *op;

	if (expression_of(locator, locator->frame, DW_AT_frame_base, &attribute, &op) != 1)
		return (struct value){ .place = VALUE_GONE };

	struct value base = op->atom == DW_OP_call_frame_cfa ? canonical_frame(locator)
							     : from_register(locator, op);

	base.place = base.place == VALUE_GONE ? VALUE_GONE : VALUE_IN_MEMORY;
	base.offset = (int64_t)((uint64_t)base.offset + offset);
	return base;
}

static struct value at_address(const struct locator *locator, Dwarf_Die *variable, uint64_t address)
{
	if (locator->binary->is_kernel)
		return (struct value){ VALUE_STATIC, .base = dwarf_diename(variable) };
	return (struct value){ VALUE_STATIC, "",
			       .offset = probed_binary_static_offset(locator->binary,
								     locator->address, address) };
}

/* The value that an expression works out, and does not only find. */
static struct value computed(const struct locator *locator, const Dwarf_Op *op)
{
	struct value value = from_register(locator, op);

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return constant(locator, op->atom - (unsigned)DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return constant(locator, op->number);
	value.place = value.place == VALUE_IN_MEMORY && !value.offset ? VALUE_DIRECT : VALUE_GONE;
	return value;
}

static struct value locate(const struct locator *locator, Dwarf_Die *variable)
{
	Dwarf_Attribute attribute, indexed;
	Dwarf_Op *ops;
	Dwarf_Sword number;
	Dwarf_Addr address;

	if (dwarf_formsdata(dwarf_attr_integrate(variable, DW_AT_const_value, &attribute),
			    &number) == 0)
		return constant(locator, (uint64_t)number);

	size_t count = expression_of(locator, variable, DW_AT_location, &attribute, &ops);

	if (count == 2 && ops[1].atom == DW_OP_stack_value)
		return computed(locator, ops);
	if (count != 1)
		return (struct value){ .place = VALUE_GONE };
	if (ops->atom == DW_OP_fbreg)
		return in_frame(locator, ops->number);
	if (ops->atom == DW_OP_addr)
		return at_address(locator, variable, ops->number);
	if (ops->atom == DW_OP_addrx && dwarf_getlocation_attr(&attribute, ops, &indexed) == 0 &&
	    dwarf_formaddr(&indexed, &address) == 0)
		return at_address(locator, variable, address);
	return from_register(locator, ops);
}

static void add_variables(const struct locator *locator, Dwarf_Die *scope, bool is_global,
			  struct variables *variables)
{
	Dwarf_Die die;

	if (dwarf_child(scope, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		struct variable variable = { dwarf_diename(&die),
					     .is_parameter = tag == DW_TAG_formal_parameter,
					     .is_global = is_global };

		if (!variable.name || (!variable.is_parameter && tag != DW_TAG_variable) ||
		    dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		variable.value = locate(locator, &die);
		variable.value.type = dwarf_type_of(&die);
		array_push(variables, variable);
	} while (dwarf_siblingof(&die, &die) == 0);
}

bool dwarf_variables_at(struct probed_binary *binary, const struct dwarf_place *place,
			struct variables *variables, struct type *result)
{
	struct scopes scopes = { 0 };

	dwarf_scopes_at(binary, place->address, &scopes);
	if (scopes.count < 2) {
		array_free(&scopes);
		return false;
	}

	const struct locator locator = { binary, place->address, &scopes.items[1] };
	Dwarf_Die function = place->function.addr ? place->function : scopes.items[1];
	size_t first = 1, end;

	while (first < scopes.count && scopes.items[first].addr != function.addr)
		first++;
	for (end = first + 1;
	     end < scopes.count && dwarf_tag(&scopes.items[end]) == DW_TAG_lexical_block;)
		end++;
	while (--end > first)
		add_variables(&locator, &scopes.items[end], false, variables);
	add_variables(&locator, &function, false, variables);
	add_variables(&locator, scopes.items, true, variables);
	*result = dwarf_type_of(&function);
	array_free(&scopes);
	return true;
}

static bool keeps_parameter_in_frame(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_child(function, &die) != 0)
		return false;
	while (dwarf_tag(&die) != DW_TAG_formal_parameter)
		if (dwarf_siblingof(&die, &die) != 0)
			return false;
	return dwarf_getlocation(dwarf_attr(&die, DW_AT_location, &attribute), &ops, &count) == 0 &&
	       count && ops->atom == DW_OP_fbreg;
}

uint64_t dwarf_first_address_with_parameters(struct probed_binary *binary, uint64_t entry)
{
	struct scopes scopes = { 0 };
	Dwarf_Addr *ends = NULL, listed_entry;

	dwarf_scopes_at(binary, entry, &scopes);
	if (scopes.count > 1 && dwarf_entrypc(&scopes.items[1], &listed_entry) == 0 &&
	    listed_entry == entry && keeps_parameter_in_frame(&scopes.items[1]) &&
	    dwarf_entry_breakpoints(&scopes.items[1], &ends) > 0)
		entry = *ends;
	free(ends);
	array_free(&scopes);
	return entry;
}
