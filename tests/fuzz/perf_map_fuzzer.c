/* A /tmp/perf-PID.map. */
#include "fuzzing.h"

#include "binary/jit/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer text = { allocate_zeroed(size + 1, 1), size, size + 1, false };
	struct symbol_table table = { 0 };

	memcpy(text.items, data, size);
	perf_map_add_symbols(&table, &text);
	symbol_table_finish(&table);
	fuzzing_check_symbols(&table);
	symbol_table_free(&table);
	array_free(&text);
	return 0;
}
