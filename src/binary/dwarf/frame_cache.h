/* What a file's DWARF has said about addresses, kept from one run to the next. When it has them
 * all, the DWARF is never opened. All functions take NULL for a cache that holds nothing. */
#pragma once

#include "binary/elf/elf_file.h"
#include "binary/source_frames.h"

struct frame_cache;

/* NULL if the file has so little DWARF that reading it is as quick. */
struct frame_cache *frame_cache_open(const struct elf_file *file);

/* The texts last as long as the cache. */
bool frame_cache_find(const struct frame_cache *cache, uint64_t address, bool with_lines,
		      struct source_frames *found);
void frame_cache_add(struct frame_cache *cache, uint64_t address, bool with_lines,
		     const struct source_frames *found);

/* Stores it, if anything was added. */
void frame_cache_close(struct frame_cache *cache);
