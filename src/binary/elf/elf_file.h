/* An open ELF file. It belongs to one thread at a time. */
#pragma once

#include "base/array.h"
#include "base/build_id.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_file {
	int fd; /* -1 if all of it is in `whole` */
	struct cursor whole;
	bool is_copy; /* and not mapped */
	uint32_t generation; /* of its inode, or 0 */
	Elf *elf;
	Elf *before_copy; /* owns what was read until then */
	GElf_Ehdr header;
	struct build_id build_id;
	struct stat status; /* when it was opened */
	char *path;
	ARRAY(void *) *unpacked; /* what libelf has been given in place of compressed sections */
};

enum elf_access {
	ELF_MAPPED, /* fastest */
	ELF_COPIED, /* survives the file being truncated, which a recorder must */
};

/* Package managers replace their files and never write into them, so it is safe to map or link one.
 */
bool path_is_packaged(const char *path);

/* NULL if it is not a regular file, or not ELF. */
struct elf_file *elf_file_open(const char *path, enum elf_access access);
/* The same for a file that is only in memory. The bytes are copied. */
struct elf_file *elf_file_from_memory(const void *bytes, size_t size, const char *name);
void elf_file_close(struct elf_file *file);

/* Reads all of it into memory, and closes its descriptor. Returns the bytes that this takes. */
size_t elf_file_detach(struct elf_file *file);

/* If it is mapped, its pages stop counting as ours until they are read again. It may be NULL. */
void elf_file_drop_pages(const struct elf_file *file);

/* Returns how many bytes it has copied. */
size_t elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* A new descriptor for the same contents, or -1. */
int elf_file_reopen(const struct elf_file *file);

/* For a file that has no build id: see CONTENT_UNKNOWN. Recordings store it. */
uint64_t elf_file_content_hash(const struct elf_file *file);

/* Whether something has written to it since it was opened. */
bool elf_file_was_overwritten(const struct elf_file *file);

static inline bool elf_file_is_swapped(const struct elf_file *file)
{
	return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
}

static inline uint8_t elf_file_word_size(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Steps `section`, which starts as all zeroes, through the file. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);
/* Finds a section that has contents. ".debug_x" also finds ".zdebug_x". */
bool elf_file_find_section(const struct elf_file *file, const char *name,
			   struct elf_section *section);
bool elf_file_has_section(const struct elf_file *file, const char *name);

/* These last as long as the file, and are empty on failure. A section comes decompressed. */
struct cursor elf_file_section_bytes(const struct elf_file *file,
				     const struct elf_section *section);
struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);
