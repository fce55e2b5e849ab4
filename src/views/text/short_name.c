#include "views/text/short_name.h"

#include "analysis/profile/frame_names.h"
#include "base/text.h"

#include <ctype.h>

#define ELLIPSIS "…"

enum { DEEPEST_KEPT = 4, MOST_SCOPES = 32, LONGEST_NAME = 1 << 16 };

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

/* And not Rust's <T as Trait>, Python's <module>, or an operator. */
static bool opens_arguments(const char *name, const char *at)
{
	const size_t length = strlen("operator");

	if ((*at != '<' && *at != '(') || at == name ||
	    (!is_in_word(at[-1]) && (*at == '(' || at[-1] != ':')))
		return false;
	return (size_t)(at - name) < length || strncmp(at - length, "operator", length) != 0;
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *closing_of(const char *open)
{
	size_t depth = 0;

	for (const char *at = open; *at; at++) {
		depth += *at == '<' || *at == '(';
		if ((*at == ')' || (*at == '>' && at[-1] != '-')) && !--depth)
			return at;
	}
	return NULL;
}

/* Keeps that many levels of arguments. */
static void add_to_depth(struct buffer *out, const char *name, size_t kept)
{
	const char *ends[DEEPEST_KEPT];
	size_t depth = 0;
	bool is_balanced = true;

	for (const char *at = name; *at; at++) {
		const char *end = is_balanced && opens_arguments(name, at) ? closing_of(at) : at;

		is_balanced = is_balanced && end;
		array_push(out, (uint8_t)*at);
		if (depth && at >= ends[depth - 1])
			depth--;
		if (!end || end <= at + 2)
			continue;
		if (depth < kept) {
			ends[depth++] = end;
		} else {
			buffer_add_text(out, ELLIPSIS);
			at = end - 1;
		}
	}
}

/* The first that leaves its path two parts, or with `is_last_resort` one. */
static bool drop_scope(struct buffer *text, bool is_last_resort)
{
	char *name = (char *)buffer_text(text);

	for (char *at = name; (at = strstr(at, "::")); at += strlen("::")) {
		char *start = at, *next = at + strlen("::"), *after = next;

		while (start > name && is_in_word(start[-1]))
			start--;
		while (is_in_word(*after))
			after++;
		if (start == at || after == next || (!is_last_resort && (!*after || *after == ' ')))
			continue;
		if (start > name && start[-1] == ':')
			continue;
		memmove(start, next, strlen(next) + 1);
		text->count -= (size_t)(next - start);
		return true;
	}
	return false;
}

static void cut_to(struct buffer *text, size_t room)
{
	enum { FOLLOWING_MASK = 0xc0, FOLLOWING_BYTE = 0x80, LONGEST_CHARACTER = 4 }; /* in UTF-8 */

	if (text_width(buffer_text(text)) <= room)
		return;
	text->count = size_min(text->count, room * LONGEST_CHARACTER + 1);
	do
		while (text->count &&
		       (text->items[--text->count] & FOLLOWING_MASK) == FOLLOWING_BYTE)
			continue;
	while (text->count && text_width(buffer_text(text)) >= room);
	buffer_add_text(text, ELLIPSIS);
}

void short_name_add(struct buffer *out, const char *name, size_t room)
{
	if (text_width(name) <= room) {
		buffer_add_text(out, name);
		return;
	}

	bool keeps_mark = text_ends_with(name, INLINED_MARK) && room > 2 * strlen(INLINED_MARK);
	size_t mark = keeps_mark ? strlen(INLINED_MARK) : 0, kept = DEEPEST_KEPT;
	char *whole = allocated(strndup(name, size_min(strlen(name) - mark, LONGEST_NAME)));
	struct buffer text = { 0 };

	room -= mark;
	do {
		text.count = 0;
		add_to_depth(&text, whole, --kept);
	} while (kept && text_width(buffer_text(&text)) > room);
	for (size_t i = 0; i < MOST_SCOPES && text_width(buffer_text(&text)) > room; i++)
		if (!drop_scope(&text, false) && !drop_scope(&text, true))
			break;
	cut_to(&text, room);
	buffer_add(out, text.items, text.count);
	buffer_add(out, INLINED_MARK, mark);
	array_free(&text);
	free(whole);
}
