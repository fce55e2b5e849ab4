/* A jit-PID.dump, and the mappings that its functions become. */
#include "fuzzing.h"

#include "binary/jit/jit_tables.h"
#include "binary/jit/jitdump.h"
#include "machine/state/mappings.h"

#include <elf.h>

static void read_tables(const uint8_t *data, size_t size, const struct jit_loads *loads)
{
	struct jit_tables *tables = jit_tables_open(fuzzing_file(data, size));
	struct frame_row row;
	uint8_t code[16];

	jit_tables_catch_up(tables);
	array_for_each (load, loads) {
		const struct jit_function *function =
			jit_tables_find(tables, load->address, UINT64_MAX);

		if (!function)
			continue;
		jit_tables_find_row(tables, function, arch_of_elf(EM_X86_64), load->address, &row);
		require(jit_tables_read_code(tables, function, load->address, code, sizeof code) <=
			function->size);
	}
	jit_tables_free(tables);
}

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
	read_tables(data, size, &loads);
	symbol_table_finish(&table);
	fuzzing_check_symbols(&table);
	symbol_table_free(&table);
	mappings_clear(&functions);
	array_free(&loads);
	return 0;
}
