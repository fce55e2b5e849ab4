/* One code object: a program, a library, the kernel, a module or a process's generated code.
 *
 * Nothing is read until it is asked for. A binary belongs to one thread at a time, but different
 * binaries can be used at once. All that it returns lasts as long as it does.
 *
 * An `offset` in a binary is a file offset, except in the kernel, modules and generated code,
 * where it is the address itself. */
#pragma once

#include "base/arena.h"
#include "base/mapped_file.h"
#include "base/text.h"

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_GENERATED,
	BINARY_JITDUMP, /* a runtime maps it only to say where it is */
	BINARY_LANGUAGE, /* stands for all code of one language; an offset is a place */
};

/* The files that hold a binary's parts, which may all be one. */
enum binary_part { PART_CODE, PART_SYMBOLS, PART_DWARF, PART_COUNT };

/* What came of looking for its code. */
enum binary_fault { BINARY_SOUND, BINARY_NOT_FOUND, BINARY_OTHER_BUILD, BINARY_FAULT_COUNT };

struct binary {
	uint32_t id; /* counts from 0 in its catalog */
	enum binary_kind kind;
	struct mapped_file origin; /* its first mapping */
	struct build_id build_id;
	const char *long_name, *short_name; /* safe to print */
	/* Why it has no names or fewer than it should, for the user. NULL if all is well. */
	const char *problem;
	enum binary_fault fault;
	const char *rejected_debug_file; /* one that was in its place, but is of another build */
	bool is_listed; /* among a recording's build ids */
	bool was_searched_for_runtimes;
	uint8_t runtimes; /* a bit for each language whose runtime it holds */
	const struct python_loop *python_loop; /* NULL until that has been looked at */

	/* In a live catalog, its files stay open while it has users, such as mappings. It stays
	 * itself, with the names that it has given, while it has holders. */
	uint32_t users, holders;

	/* For binary/ only. */
	uint64_t last_used;
	int32_t missed_in; /* the latest process through which its code was not found */
	bool is_forgotten;
	struct catalog *catalog;
	struct arena arena;
	struct elf_file *parts[PART_COUNT];
	bool looked_for_code, looked_for_debug_files, asked_for_debug_file;
	struct image *image;
	struct symbols *symbols;
	struct rules *rules;
	struct symbolizer *symbolizer;
	struct functions *functions;
	struct data_accesses *accesses;
};

static inline bool binary_is_in_kernel(const struct binary *binary)
{
	return binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE;
}

/* Code that no ELF file describes. .NET's compiled assemblies are among it, and so is the memory
 * that a runtime maps twice, to write in one place and to run in the other. */
static inline bool binary_is_a_runtimes(const struct binary *binary)
{
	const char *path = binary->origin.path;

	if (binary->kind != BINARY_FILE)
		return binary->kind == BINARY_GENERATED || binary->kind == BINARY_JITDUMP;
	return text_ends_with(path, ".dll") ||
	       (text_starts_with(path, "/memfd:") && !binary->build_id.size &&
		mapped_content_hash(&binary->origin) <= CONTENT_UNKNOWN);
}

static inline bool binary_is_open(const struct binary *binary)
{
	return binary->users || binary->symbols || binary->parts[PART_CODE];
}

static inline bool binary_has_file_offsets(const struct binary *binary)
{
	return binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
}
