/* The kernel's names for registers, as probes' arguments take them. `machine` is an ELF file's.
 * Each gives NULL for what it does not know. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

const char *probe_register_of_dwarf(struct arena *arena, uint16_t machine, uint64_t number);

/* From an assembler's name, of any width. */
const char *probe_register_named(struct arena *arena, uint16_t machine, const char *name);

/* Where a function has that integer argument at its entry. The first is 1. */
const char *probe_register_of_argument(struct arena *arena, uint16_t machine, uint64_t number);
