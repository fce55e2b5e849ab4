#include "binary/elf/exports.h"

enum { LONGEST_NAME = 128, LONGEST_CHAIN = 256 };

struct gnu_hash_header {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
};

struct exports exports_of(const struct elf_file *file)
{
	struct exports exports = { .file = file };
	GElf_Shdr names;

	if (elf_file_word_size(file) != sizeof(uint64_t) || elf_file_is_swapped(file))
		return exports;
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_type == SHT_GNU_HASH)
			exports.hashes = section.header.sh_offset;
		if (section.header.sh_type == SHT_DYNSYM &&
		    gelf_getshdr(elf_getscn(file->elf, section.header.sh_link), &names)) {
			exports.symbols = section.header.sh_offset;
			exports.names = names.sh_offset;
		}
	}
	return exports;
}

static bool read_whole(const struct exports *exports, uint64_t offset, void *bytes, size_t size)
{
	return elf_file_read(exports->file, offset, bytes, size) == size;
}

static bool is_named(const struct exports *exports, uint64_t index, const char *name,
		     Elf64_Sym *symbol)
{
	char stored[LONGEST_NAME];
	size_t size = strlen(name) + 1;

	return size <= sizeof stored &&
	       read_whole(exports, exports->symbols + index * sizeof *symbol, symbol,
			  sizeof *symbol) &&
	       read_whole(exports, exports->names + symbol->st_name, stored, size) &&
	       memcmp(stored, name, size) == 0;
}

/* A bucket has the first of its symbols. Each of those has its hash in the chain, with the lowest
 * bit set for the last. */
struct export exports_find(const struct exports *exports, const char *name)
{
	struct gnu_hash_header header;
	uint32_t hash = (uint32_t)elf_gnu_hash(name), index, stored = 0;
	Elf64_Sym symbol;

	if (!exports->hashes || !read_whole(exports, exports->hashes, &header, sizeof header) ||
	    !header.bucket_count)
		return (struct export){ 0 };

	uint64_t buckets = exports->hashes + sizeof header + header.filter_words * sizeof(uint64_t);
	uint64_t chain =
		buckets + ((uint64_t)header.bucket_count - header.first_symbol) * sizeof hash;

	if (!read_whole(exports, buckets + hash % header.bucket_count * sizeof hash, &index,
			sizeof index))
		return (struct export){ 0 };
	for (uint64_t at = index; index && !(stored & 1) && at - index < LONGEST_CHAIN; at++) {
		if (!read_whole(exports, chain + at * sizeof hash, &stored, sizeof stored))
			break;
		if ((stored | 1) == (hash | 1) && is_named(exports, at, name, &symbol) &&
		    symbol.st_shndx != SHN_UNDEF)
			return (struct export){ symbol.st_value, symbol.st_size };
	}
	return (struct export){ 0 };
}
