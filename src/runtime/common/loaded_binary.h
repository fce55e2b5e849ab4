/* A binary where a process has it. */
#pragma once

#include "binary/binary.h"
#include "binary/elf/exports.h"

struct loaded_binary {
	struct binary *binary; /* NULL for none, which exports nothing */
	uint64_t bias; /* added to the addresses in its tables */
	struct exports exports;
};

/* For a binary that has that offset at that address. Fails if it has no ELF file. */
bool loaded_binary_at(struct binary *binary, uint64_t offset, uint64_t address,
		      struct loaded_binary *loaded);

/* With its address in the process. */
struct export loaded_binary_find(const struct loaded_binary *loaded, const char *name);

/* Reads the first bytes that an exported variable has before the program starts. */
bool loaded_binary_read(const struct loaded_binary *loaded, const char *name, void *bytes,
			size_t size);
