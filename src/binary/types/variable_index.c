#include "binary/types/variable_index.h"

#include "binary/dwarf/dwarf_files.h"
#include "binary/files/locate.h"

#include <dwarf.h>

enum { DEEPEST = 64 };

void variable_index_open(struct variable_index *index, struct binary *binary)
{
	const struct elf_file *file = locate_part(binary, PART_DWARF);
	Dwarf_Die top;
	uint8_t kind;

	*index = (struct variable_index){
		.dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL
	};
	if (!index->dwarf)
		return;
	/* Left to itself, libdw would look for the shared file wherever the DWARF says. */
	if (dwarf_files_find_shared(binary, file, index->dwarf, &index->shared_file)) {
		index->shared = index->shared_file ? dwarf_begin_elf(index->shared_file->elf,
								     DWARF_C_READ, NULL)
						   : NULL;
		if (!index->shared)
			return;
		dwarf_setalt(index->dwarf, index->shared);
	}
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(index->dwarf, unit, &unit, NULL, &kind, &top, NULL) == 0;) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t next = 0;
		     kind == DW_UT_compile &&
		     (next = dwarf_ranges(&top, next, &base, &start, &end)) > 0;)
			range_index_add(&index->units_by_address, start, start ? end : 0,
					(uint32_t)index->units.count);
		if (kind == DW_UT_compile)
			array_push(&index->units, top);
	}
	range_index_finish(&index->units_by_address);
}

static void add_static(struct variable_index *index, Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr address = 0;
	Dwarf_Die type;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &steps, &count) != 0 || count != 1 ||
	    !die_type(variable, &type))
		return;
	if (steps->atom == DW_OP_addr)
		address = steps->number;
	else if (steps->atom == DW_OP_addrx &&
		 dwarf_getlocation_attr(&location, steps, &indexed) == 0)
		dwarf_formaddr(&indexed, &address);
	if (!address)
		return;
	range_index_add(&index->statics_by_address, address, address + type_size(&type),
			(uint32_t)index->statics.count);
	array_push(&index->statics, type);
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static void add_statics(struct variable_index *index, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int more = dwarf_child(parent, &die); more == 0; more = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable)
			add_static(index, &die);
		else if (depth < DEEPEST && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
					     tag == DW_TAG_lexical_block))
			add_statics(index, &die, depth + 1);
	}
}

bool variable_index_find_static(struct variable_index *index, uint64_t address,
				struct typed_place *place)
{
	if (!index->has_statics) {
		array_for_each (unit, &index->units)
			add_statics(index, unit, 0);
		range_index_finish(&index->statics_by_address);
		index->has_statics = true;
	}

	const struct range *range = range_index_find(&index->statics_by_address, address);

	if (range)
		*place = (struct typed_place){ index->statics.items[range->value],
					       (int64_t)(address - range->start) };
	return range;
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static void descend(struct scope *scope, Dwarf_Die *parent, uint64_t address, int depth)
{
	const bool is_in_function = scope->function.addr;
	Dwarf_Die die;

	for (int more = dwarf_child(parent, &die);
	     more == 0 && (is_in_function || !scope->function.addr);
	     more = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);
		const bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
				     tag == DW_TAG_inlined_subroutine;

		if (is_in_function && (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter))
			array_push(&scope->variables, die);
		if (depth == DEEPEST ||
		    (is_code ? dwarf_haspc(&die, address) != 1 : tag != DW_TAG_namespace))
			continue;
		if (tag == DW_TAG_subprogram)
			scope->function = die;
		descend(scope, &die, address, depth + 1);
	}
}

bool variable_index_find_scope(struct variable_index *index, uint64_t address, struct scope *scope)
{
	const struct range *range = range_index_find(&index->units_by_address, address);

	scope->function = (Dwarf_Die){ 0 };
	scope->variables.count = 0;
	if (range)
		descend(scope, &index->units.items[range->value], address, 0);
	return scope->function.addr;
}

void variable_index_close(struct variable_index *index)
{
	array_free(&index->units);
	array_free(&index->statics);
	range_index_free(&index->units_by_address);
	range_index_free(&index->statics_by_address);
	dwarf_end(index->dwarf);
	dwarf_end(index->shared);
	elf_file_close(index->shared_file);
}
