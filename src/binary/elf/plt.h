/* The linker's stubs, which have no symbols and, from some linkers, no unwind information. */
#pragma once

#include "binary/elf/elf_file.h"
#include "unwind/arch/stub.h"
#include "unwind/infer/code_reader.h"

/* Fails if `address` is in no stub. `reader` is that of the file's code. */
bool plt_follow(const struct elf_file *file, struct code_reader *reader, uint64_t address,
		struct stub *stub);

struct plt_target {
	const char *symbol; /* NULL when a resolver picks the function... */
	uint64_t resolver; /* ...and then this is its address */
};

bool plt_find_target(const struct elf_file *file, const struct stub *stub,
		     struct plt_target *target);
