/* The linker's stubs, which have no symbols and, from some linkers, no unwind information. */
#pragma once

#include "binary/elf_file.h"
#include "unwind/code_inspector.h"

/* Fails if `address` is in no stub. Sets `start` to where the stub starts. */
bool plt_follow(const struct elf_file *file, uint64_t address, struct stub *stub, uint64_t *start);

struct plt_target {
	const char *symbol; /* NULL when a resolver picks the function... */
	uint64_t resolver; /* ...and then this is its address */
};

bool plt_find_target(const struct elf_file *file, const struct stub *stub,
		     struct plt_target *target);
