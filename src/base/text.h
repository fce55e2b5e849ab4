/* Text from recordings, binaries and users. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool text_equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix);
bool text_is_among(const char *text, const char *const *choices, size_t count);
/* In any letter case. Returns `count` if it is not there. */
size_t text_index_among(const char *name, const char *const *names, size_t count);

/* What follows the last slash. */
const char *text_base_name(const char *path);

/* `text` itself if a terminal would only show it, or else a copy in `arena` with \xNN for each
 * byte of a character that controls or reorders text, or of what is not UTF-8. */
const char *text_printable(struct arena *arena, const char *text);

/* How many columns of a terminal printable text takes. */
size_t text_width(const char *text);

/* Splits off the next item of a list, with the white space around it removed, and skips empty
 * items. Modifies the list, like strsep. Returns NULL at its end. */
char *text_next_item(char **list, const char *separators);

/* Starts a list of lines for text_next_item. Windows editors put a byte order mark first. */
static inline char *text_after_bom(char *text)
{
	return text_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

/* Accepts only a whole decimal number. */
bool text_to_u64(const char *text, uint64_t *value);
/* Accepts only a number from 0 to 100, with or without a percent sign. */
bool text_to_percent(const char *text, double *value);

/* Accepts only a whole number, or two such as 2-4. Modifies the text. */
bool text_to_range(char *text, uint64_t *first, uint64_t *last);
