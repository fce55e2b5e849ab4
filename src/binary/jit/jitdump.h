/* jit-PID.dump, in which a runtime logs each function that it generates, with its code and time.
 * A function's offset is that of its code in this file, so one address can be several in turn. */
#pragma once

#include "base/cursor.h"
#include "binary/elf/symbol_table.h"

/* A record starts with its type and its size. */
enum { JITDUMP_RECORD_PREFIX_SIZE = 8 };
enum { JITDUMP_CODE_LOAD = 0, JITDUMP_CODE_MOVE = 1, JITDUMP_UNWINDING_INFO = 4 };

/* Starts the name of the ELF file that `inject --jit` makes of a function. */
#define JIT_IMAGE_PREFIX "jitted-"

struct jitdump_header {
	uint32_t size;
	bool swapped, has_usable_times;
	uint16_t cpu; /* EM_* */
};

/* Fails if it is not a jitdump. */
bool jitdump_read_header(struct cursor file, struct jitdump_header *header);

struct jit_load {
	uint64_t time; /* on CLOCK_MONOTONIC, or 0 if the file uses another clock */
	uint64_t address, size, offset;
};

struct jit_loads {
	struct jit_load *items; /* in time order */
	size_t count, capacity;
};

/* Takes every whole record. The symbols' names stay in `file`. Fails if it is not a jitdump. */
bool jitdump_parse(struct cursor file, struct symbol_table *symbols, struct jit_loads *loads);
