#pragma once

#include "unwind/arch/rule.h"
#include "unwind/infer/code_reader.h"

/* The row at a return address in code that has neither tables nor symbols. A function that calls
 * has made a frame, so the place where it did can be looked for. */
bool prologue_find_row(struct code_reader *code, uint64_t address, struct frame_row *row);
