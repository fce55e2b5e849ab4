/* What the fuzz targets share. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "binary/elf/symbol_table.h"
#include "unwind/walk/unwind.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* For what must hold whatever the input. */
#define require(condition) ((condition) ? (void)0 : fuzzing_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzzing_fail(const char *condition, const char *file, int line);

/* Splits off what comes before the next "<cut>". The copy has an allocation of its own size, so
 * that AddressSanitizer sees any read past it. Free it with fuzzing_free_part. */
struct cursor fuzzing_next_part(struct cursor *input, bool swapped);
void fuzzing_free_part(struct cursor part);

/* A file in memory, at its start. */
int fuzzing_file(const void *bytes, size_t size);

/* A stream that requires what is written to be safe for a terminal, and drops it. */
FILE *fuzzing_open_screen(void);

/* Looks up the ends of each symbol in a finished table. */
void fuzzing_check_symbols(const struct symbol_table *table);

enum { FUZZING_STACK_START = 0x70000 };

/* Walks from `pc`, with the other registers pointing into `stack`. */
void fuzzing_walk(const struct arch *arch, const struct address_space *space, uint64_t pc,
		  struct cursor stack);
