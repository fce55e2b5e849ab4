/* The linker's stubs, which have no symbols and, from some linkers, no unwind information. */
#pragma once

#include "binary/elf/elf_file.h"
#include "unwind/arch/stub.h"
#include "unwind/infer/code_reader.h"

enum { MOST_PLTS = 4 };

/* A file's sections of stubs. All zeroes is none. */
struct plts {
	struct elf_section sections[MOST_PLTS];
	size_t count;
};

void plts_read(struct plts *plts, const struct elf_file *file);

/* Fails unless `address` is in a stub that it can follow. */
bool plt_follow(const struct elf_file *file, const struct plts *plts, struct code_reader *reader,
		uint64_t address, struct stub *stub);

struct plt_target {
	const char *symbol; /* NULL when a resolver picks the function... */
	uint64_t resolver; /* ...and then this is its address */
};

bool plt_find_target(const struct elf_file *file, const struct stub *stub,
		     struct plt_target *target);
