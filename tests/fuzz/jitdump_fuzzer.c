/* A jit-PID.dump, and the mappings that its functions become. */
#include "fuzzing.h"

#include "binary/jitdump.h"
#include "machine/mappings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct symbol_table table = { 0 };
	struct jit_loads loads = { 0 };
	struct mappings functions = { 0 };
	struct binary dump = { 0 };

	jitdump_parse(cursor_over(data, size, false), &table, &loads);
	array_for_each (load, &loads) {
		require(load->offset <= size && load->size <= size - load->offset);
		require(load == loads.items || load[-1].time <= load->time);
		mappings_add(&functions,
			     (struct mapping){ load->address, load->address + load->size,
					       load->offset - load->address, &dump });

		const struct mapping *found = mappings_find(&functions, load->address);

		require(!found || load->address + found->to_offset < size);
	}
	symbol_table_finish(&table);
	fuzzing_check_symbols(&table);
	symbol_table_free(&table);
	mappings_clear(&functions);
	array_free(&loads);
	return 0;
}
