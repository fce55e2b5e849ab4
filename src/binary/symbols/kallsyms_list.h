/* The lines of /proc/kallsyms or a copy: ADDRESS TYPE NAME [MODULE]. Most reports wait for some
 * 100,000 of them and use a few, so names stay in the file until they are asked for. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct kallsyms_line {
	uint64_t address;
	uint32_t name_at; /* in the text */
	bool is_code, is_in_module;
};

/* All zeroes is an empty one. */
struct kallsyms_list {
	ARRAY(struct kallsyms_line) lines; /* by address, and else as in the file */
	bool is_whole; /* no line is damaged, and the kernel's code has its end */
	bool is_hidden; /* it gives every symbol the address 0 */

	const char *text, *end;
	bool is_mapped;
};

/* Fails if the file cannot be read. */
bool kallsyms_list_read(struct kallsyms_list *list, const char *path);
/* The same for a file that will be read again, whose lines are kept in the cache. */
bool kallsyms_list_read_copy(struct kallsyms_list *list, const char *path);

struct cursor kallsyms_list_name(const struct kallsyms_list *list,
				 const struct kallsyms_line *line);
/* With its brackets. */
struct cursor kallsyms_list_module(const struct kallsyms_list *list,
				   const struct kallsyms_line *line);

static inline bool kallsyms_word_is(struct cursor word, const char *text)
{
	return word.left == strlen(text) && memcmp(word.at, text, word.left) == 0;
}

/* How many lines have that address or a lower one. */
size_t kallsyms_list_count_up_to(const struct kallsyms_list *list, uint64_t address);

void kallsyms_list_free(struct kallsyms_list *list);
