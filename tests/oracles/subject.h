/* A real binary, opened as plumb opens one that a recording maps. */
#pragma once

#include "binary/catalog/catalog.h"

enum { EXIT_SKIPPED = 77 };

struct code_section {
	uint64_t address, offset, size;
	bool holds_stubs;
};

struct subject {
	struct catalog *catalog;
	struct binary *binary;
	struct elf_file *file; /* opened apart, so that an oracle shares no state with plumb */
	ARRAY(struct code_section) code;
	uint64_t code_size;
};

struct place {
	uint64_t address, offset;
	const struct code_section *section;
};

/* Fails, and says so, if there is no ELF file with code at `path`. */
bool subject_open(struct subject *subject, const char *path);

/* The byte of code with that number, counting through all sections and then round again. */
struct place subject_place(const struct subject *subject, uint64_t number);

void subject_close(struct subject *subject);
