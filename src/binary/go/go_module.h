/* The runtime's `moduledata`, which says where the parts of a Go program's table are. No symbol or
 * section is sure to lead to either, so it is searched for. */
#pragma once

#include "binary/elf/segments.h"

struct go_module {
	bool has_start_lines; /* from Go 1.20, which also changed the records of inlined calls */
	uint8_t quantum; /* all instructions are a multiple of this long */
	uint64_t text; /* what functions' offsets count from */
	uint64_t function_data; /* the address that the offsets of functions' data count from */
	struct cursor names, file_numbers, files, values, functions;
	size_t function_count;
};

/* Fails if the file is no Go program, or one from before 1.18. */
bool go_module_read(const struct elf_file *file, const struct segments *segments,
		    struct go_module *module);
