#include "binary/types/data_access.h"

#include "binary/types/x86_access.h"

struct data_accesses {
	struct variable_index variables;
	struct data_types types;
	ARRAY(struct data_access) of_instructions;
	struct map by_offset;
	ARRAY(const struct data_type *) layouts;
	struct map layout_by_die;
};

static struct data_accesses *accesses_of(struct binary *binary)
{
	if (!binary->accesses) {
		binary->accesses = allocate_zeroed(1, sizeof *binary->accesses);
		variable_index_open(&binary->accesses->variables, binary);
	}
	return binary->accesses;
}

static struct data_access access_at(struct binary *binary, struct typed_place place)
{
	struct data_accesses *accesses = binary->accesses;

	typed_place_leave_arrays(&place);

	uint32_t index = map_number(&accesses->layout_by_die, (uintptr_t)place.type.addr, 0,
				    accesses->layouts.count);

	if (index == accesses->layouts.count)
		array_push(&accesses->layouts, data_types_find(&accesses->types, &place.type));
	return (struct data_access){ accesses->layouts.items[index], (uint64_t)place.offset,
				     .binary = binary };
}

struct data_access data_access_of_static(struct binary *binary, uint64_t address)
{
	struct typed_place place;

	return variable_index_find_static(&accesses_of(binary)->variables, address, &place)
		       ? access_at(binary, place)
		       : (struct data_access){ 0 };
}

struct data_access data_access_of_instruction(struct binary *binary, uint64_t offset)
{
	struct data_accesses *accesses = accesses_of(binary);
	uint32_t index =
		map_number(&accesses->by_offset, offset, 0, accesses->of_instructions.count);

	if (index == accesses->of_instructions.count) {
		struct typed_place place;
		enum access_outcome outcome =
			accesses->variables.units.count
				? x86_access_find(&accesses->variables, binary, offset, &place)
				: ACCESS_UNKNOWN;

		array_push(&accesses->of_instructions,
			   outcome == ACCESS_TYPED
				   ? access_at(binary, place)
				   : (struct data_access){ .is_of_stack =
								   outcome == ACCESS_OF_STACK });
	}
	return accesses->of_instructions.items[index];
}

void data_accesses_free(struct data_accesses *accesses)
{
	if (!accesses)
		return;
	variable_index_close(&accesses->variables);
	data_types_free(&accesses->types);
	array_free(&accesses->of_instructions);
	array_free(&accesses->layouts);
	map_free(&accesses->by_offset);
	map_free(&accesses->layout_by_die);
	free(accesses);
}
