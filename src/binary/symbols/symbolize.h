/* What is at an offset in a binary: its function, the functions inlined there, and their lines. */
#pragma once

#include "binary/symbols/functions.h"
#include "binary/symbols/symbols.h"

/* Its text is safe to print. */
struct frame {
	const char *function; /* as shown; NULL if not known */
	const struct function *identity; /* may be NULL even so */
	const char *file; /* the whole path; NULL if not known or not asked for */
	uint64_t symbol_offset; /* how far into its symbol the address is */
	uint32_t line;
	bool inlined;
	bool has_bounds; /* though it has no name: `symbol_offset` is how far into it the address is
			  */
};

/* Innermost first. The last is the function that has a symbol, and the others are inlined in it. */
struct frame_list {
	const struct frame *frames;
	size_t count; /* at least 1 */
};

/* Each reads more of the DWARF. With neither, none is read. */
struct name_detail {
	bool inlines, lines;
};

struct frame_list symbolize(struct binary *binary, uint64_t offset, struct name_detail detail);

/* For a function whose name, which may be NULL, comes from elsewhere. */
struct frame_list symbolize_as(struct binary *binary, const char *stored, uint64_t symbol_offset);

/* For frames whose names and lines come from elsewhere. */
struct frame_list symbolize_from_source(struct binary *binary, const struct source_frames *sources,
					struct name_detail detail);

/* Takes over what functions_tell_apart has changed. */
void symbolize_refresh(struct frame_list names);

void symbolizer_free(struct symbolizer *names);
