#include "base/text.h"

#include "base/buffer.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equals(text + length - suffix_length, suffix);
}

bool text_is_among(const char *text, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_equals(text, choices[i]))
			return true;
	return false;
}

size_t text_index_among(const char *name, const char *const *names, size_t count)
{
	size_t index = 0;

	while (index < count && strcasecmp(name, names[index]) != 0)
		index++;
	return index;
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static locale_t utf8;

static void load_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Unicode's marks, embeddings, overrides and isolates for the direction of writing. */
static bool reorders_text(wchar_t character)
{
	return character == 0x61c || character == 0x200e || character == 0x200f ||
	       (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* The library must not depend on its user's locale, nor change it. */
static size_t printable_character_size(const char *text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	mbstate_t state = { 0 };
	wchar_t character;

	pthread_once(&once, load_utf8);

	locale_t usual = uselocale(utf8);
	size_t size = mbrtowc(&character, text, strnlen(text, MB_CUR_MAX), &state);
	bool is_printable =
		size <= MB_CUR_MAX && iswprint((wint_t)character) && !reorders_text(character);

	uselocale(usual);
	return is_printable ? size : 0;
}

static size_t printable_length(const char *text)
{
	for (const char *at = text;;) {
		while (*at >= ' ' && *at <= '~')
			at++;

		size_t size = *at ? printable_character_size(at) : 0;

		if (!size)
			return (size_t)(at - text);
		at += size;
	}
}

const char *text_printable(struct arena *arena, const char *text)
{
	struct buffer escaped = { 0 };

	if (!text[printable_length(text)])
		return text;
	while (*text) {
		size_t length = printable_length(text);

		buffer_add(&escaped, text, length);
		text += length;
		if (*text)
			buffer_format(&escaped, "\\x%02x", (unsigned char)*text++);
	}
	text = arena_copy_text(arena, (char *)escaped.items, escaped.count);
	array_free(&escaped);
	return text;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		mbstate_t state = { 0 };
		wchar_t character;
		size_t size = *text & 0x80 ? mbrtowc(&character, text, MB_CUR_MAX, &state) : 0;
		bool is_decoded = size && size <= MB_CUR_MAX;

		width += is_decoded && wcwidth(character) >= 0 ? (size_t)wcwidth(character) : 1;
		text += is_decoded ? size : 1;
	}
	return width;
}

char *text_next_item(char **list, const char *separators)
{
	for (char *item; (item = strsep(list, separators));) {
		char *end = item + strlen(item);

		while (isspace((unsigned char)*item))
			item++;
		while (end > item && isspace((unsigned char)end[-1]))
			*--end = '\0';
		if (*item)
			return item;
	}
	return NULL;
}

bool text_to_u64(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

bool text_to_percent(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && (!*end || text_equals(end, "%")) && *value >= 0 && *value <= 100;
}

bool text_to_range(char *text, uint64_t *first, uint64_t *last)
{
	char *low = strsep(&text, "-");
	const char *from = text_next_item(&low, ""), *to = text ? text_next_item(&text, "") : from;

	return from && to && text_to_u64(from, first) && text_to_u64(to, last) && *first <= *last;
}
