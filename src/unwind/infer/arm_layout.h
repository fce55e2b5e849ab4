/* 32-bit ARM binaries mix two instruction sets and constants, and only symbols say which is where.
 * This tells them apart where there are none. */
#pragma once

#include "unwind/infer/code_reader.h"

/* Of the code around an even address. */
enum arm_mode arm_layout_mode(struct code_reader *reader, uint64_t address);

/* Whether the code before `address` loads a constant from one of the `words` words that start
 * there. */
bool arm_layout_has_data_at(struct code_reader *reader, uint64_t address, unsigned words);
