/* /tmp/perf-PID.map, in which a runtime lists the code that it generates. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/symbol_table.h"

/* Adds the functions in `text`, which is changed and then holds their names. */
void perf_map_add_symbols(struct symbol_table *table, struct buffer *text);

/* The same with all its lines, in their order. */
void perf_map_add_lines(struct symbol_table *table, struct buffer *text);
