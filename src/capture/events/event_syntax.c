#include "capture/events/event_syntax.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return arena_copy_text(arena, start, (size_t)(end - start));
}

/* The first of `stops` that is outside quotes, or else the end. */
static const char *find_unquoted(const char *at, const char *stops)
{
	for (bool is_quoted = false; *at && (is_quoted || !strchr(stops, *at)); at++)
		is_quoted ^= *at == '\'';
	return at;
}

const char *event_syntax_after(const char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

size_t event_syntax_function_length(const char *text)
{
	const char *at = text;

	for (int depth = 0; *at; at++) {
		bool names_operator = at - text >= 8 && memcmp(at - 8, "operator", 8) == 0;

		if (names_operator && strchr("<>-/", *at))
			at += strspn(at + 1, "<>=");
		else if (at[0] == ':' && at[1] == ':')
			at++;
		else if (strchr("<({", *at))
			depth++;
		else if (depth && strchr(">)}", *at))
			depth--;
		else if (!depth && strchr(":/,}", *at))
			break;
	}
	return (size_t)(at - text);
}

/* A uprobe's path and a breakpoint's length have slashes that start no terms. */
static const char *end_of_name(const char *at)
{
	const char *path = event_syntax_after(at, "uprobe:");
	const char *address = event_syntax_after(at, "mem:");

	if (!path)
		path = event_syntax_after(at, "uretprobe:");
	if (path) {
		at = strchrnul(path, ':');
		if (*at)
			at += 1 + event_syntax_function_length(at + 1);
	} else if (address) {
		at = address + strcspn(address, ":/,{}");
		at += at[0] == '/' && isdigit((unsigned char)at[1]);
	}
	return at + strcspn(at, "/,{}");
}

static const char *read_modifiers(struct arena *arena, const char **at)
{
	const char *start = *at + strspn(*at, ":" SPACES);

	*at = start + strcspn(start, ",{}");
	return trimmed(arena, start, *at);
}

static bool read_event(struct arena *arena, const char **at, struct event_item *item,
		       struct error *error)
{
	const char *start = *at, *end = end_of_name(start);
	struct event_text event = { .name = trimmed(arena, start, end), .modifiers = "" };

	*at = end;
	if (*end == '/') {
		*at = find_unquoted(end + 1, "/");
		if (!**at)
			return fail(error, "the terms in '%s' do not end with a slash", start);
		event.terms = trimmed(arena, end + 1, (*at)++);
		event.modifiers = read_modifiers(arena, at);
	}
	if (!*event.name && event.terms)
		return fail(error, "'%s' has no event or PMU ahead of its terms", start);
	array_push(&item->events, event);
	return true;
}

static bool read_group(struct arena *arena, const char **at, struct event_item *item,
		       struct error *error)
{
	const char *start = *at, *brace = strchr(start, '{');
	const char *name = trimmed(arena, start, brace);

	item->is_group = true;
	item->group_name = *name ? name : NULL;
	for (*at = brace + 1; *(*at += strspn(*at, "," SPACES)) != '}';) {
		if (!**at)
			return fail(error, "the group '%s' does not end with a brace", start);
		if (**at == '{')
			return fail(error, "the group '%s' has another in it", start);
		if (!read_event(arena, at, item, error))
			return false;
	}
	++*at;
	item->group_modifiers = read_modifiers(arena, at);
	return item->events.count || fail(error, "the group '%s' is empty", start);
}

bool event_syntax_next_item(struct arena *arena, const char **text, struct event_item *item,
			    struct error *error)
{
	const char *start = *text += strspn(*text, "," SPACES);

	*item = (struct event_item){ .group_modifiers = "" };
	if (!*start)
		return true;
	if (!(*end_of_name(start) == '{' ? read_group : read_event)(arena, text, item, error))
		return false;
	return !**text || **text == ',' || fail(error, "'%s' has a stray '%c'", start, **text);
}

bool event_syntax_next_term(struct arena *arena, const char **terms, struct term *term)
{
	const char *start = *terms + strspn(*terms, "," SPACES);
	const char *equals = find_unquoted(start, ",=");

	*terms = find_unquoted(equals, ",");
	*term = (struct term){ .name = trimmed(arena, start, equals) };
	if (*equals == '=') {
		const char *value = trimmed(arena, equals + 1, *terms);

		term->value = *value == '\'' ? trimmed(arena, value + 1, strchrnul(value + 1, '\''))
					     : value;
	}
	return *start;
}

bool event_syntax_number(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, event_syntax_after(text, "0x") ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}
