/* Source lines and inlined functions, from DWARF. It reads only the compile units, and in them only
 * the functions, that it is asked about. */
#pragma once

#include "binary/binary.h"
#include "binary/source_frames.h"

#include <stdbool.h>

struct debug_info;

/* NULL if the binary has no usable DWARF. */
struct debug_info *debug_info_open(struct binary *binary);

/* Lines cost as much again, so they are left out unless asked for. Returns false if the answer may
 * be short, because a file is missing. */
bool debug_info_frames(struct debug_info *info, uint64_t address, bool with_lines,
		       struct source_frames *found);

void debug_info_free(struct debug_info *info);
