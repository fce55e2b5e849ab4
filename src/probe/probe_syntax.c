#include "probe/probe_syntax.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>

#define SPACES " \t\r\n"

enum { LONGEST_NAME = 56, DEEPEST_FILTER = 32 };

static bool is_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			return false;
	return *text && !isdigit((unsigned char)*text);
}

const char *probe_name_from(struct arena *arena, const char *text)
{
	char *name = arena_format(arena, "%s%.*s", isdigit((unsigned char)*text) ? "_" : "",
				  LONGEST_NAME, text);

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	return name;
}

/* Ends the text at that character, and returns what follows it, or NULL. */
static char *split_at(char *text, char mark)
{
	char *at = strchr(text, mark);

	if (at)
		*at++ = '\0';
	return at;
}

/* The kernel's, and a letter alone for a variable's own size. */
static bool is_type(const char *text)
{
	regex_t types;

	if (regcomp(&types,
		    "^([usx](8|16|32|64)?|u?string|symbol|symstr|char|%p[dD]|b[0-9]+@[0-9]+/[0-9]+)"
		    "(\\[[0-9]+])?$",
		    REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool matches = regexec(&types, text, 0, NULL, 0) == 0;

	regfree(&types);
	return matches;
}

bool probe_arguments_parse(struct arena *arena, const char *text, struct probe_arguments *arguments,
			   struct error *error)
{
	char *rest = arena_copy_string(arena, text);

	for (char *word; (word = text_next_item(&rest, SPACES));) {
		struct probe_argument argument = { .is_in_user_memory =
							   text_ends_with(word, "@user") };
		char *value = split_at(word, '=');

		argument.name = value ? word : NULL;
		argument.value = value = value ? value : word;
		if (argument.is_in_user_memory)
			value[strlen(value) - strlen("@user")] = '\0';
		argument.type = split_at(value, ':');
		if (!*value || (argument.name && !is_name(argument.name)) ||
		    (argument.type && !*argument.type) || strchr(value, '#'))
			return fail(error, "'%s' is not a list of [NAME=]VALUE[:TYPE]", text);
		if (argument.type && !is_type(argument.type))
			return fail(
				error,
				"'%s' is not a type\n  The usual ones are string, and u, s or x with 8 to 64 bits.",
				argument.type);
		array_push(arguments, argument);
	}
	return true;
}

/* Up to the first of `stops` that is neither escaped nor in a C++ name. */
static const char *take_word(struct arena *arena, const char **at, const char *stops)
{
	char *word = arena_allocate(arena, strlen(*at) + 1), *end = word;

	for (; **at && (!strchr(stops, **at) || text_starts_with(*at, "::")); ++*at) {
		if (text_starts_with(*at, "::"))
			*end++ = *(*at)++;
		else if (**at == '\\' && (*at)[1])
			++*at;
		*end++ = **at;
	}
	*end = '\0';
	return word;
}

static bool take_number(const char **at, char mark, uint64_t *number)
{
	char *end;

	if (**at != mark || !isdigit((unsigned char)(*at)[1]))
		return false;
	*number = strtoull(*at + 1, &end, text_starts_with(*at + 1, "0x") ? 16 : 10);
	*at = end;
	return true;
}

static bool names_source(const char *word)
{
	const char *dot = strrchr(word, '.');
	static const char *const endings[] = { ".c",  ".h", ".cc", ".cpp", ".cxx", ".hpp",
					       ".hh", ".S", ".rs", ".go",  ".C",   ".zig" };

	return dot && text_is_among(dot, endings, COUNT_OF(endings));
}

bool probe_point_parse(struct arena *arena, const char *text, bool is_range,
		       struct probe_point *point, struct error *error)
{
	const char *at = text;

	*point = (struct probe_point){ 0 };
	if (*text == '%' || (text_starts_with(text, "sdt_") && strchr(text, ':'))) {
		at += *at == '%';
		point->usdt = strchr(at, ':') ? arena_copy_string(arena, at)
					      : arena_format(arena, "sdt_*:%s", at);
		return true;
	}

	const char *word = take_word(arena, &at, "@:+%;");

	*(names_source(word) && *at != '@' ? &point->source : &point->function) = word;
	if (*at == '@') {
		at++;
		point->source = take_word(arena, &at, ":+%;");
	}
	if (*at == ';')
		return fail(error,
			    "'%s': lazy patterns are perf's, and plumb does not have them\n"
			    "  Find the line with plumb probe -L, and give its number.",
			    text);
	point->has_line = take_number(&at, ':', &point->line);
	if (is_range && point->has_line && take_number(&at, '+', &point->last_line)) {
		point->last_line += point->line - 1;
		point->has_last_line = true;
	} else if (is_range) {
		point->has_last_line = point->has_line && take_number(&at, '-', &point->last_line);
	} else if (!point->has_line && !take_number(&at, '+', &point->offset)) {
		point->on_return = text_equals(at, "%return");
	}
	return (*word && (!*at || point->on_return) &&
		(point->function || point->has_line || is_range)) ||
	       fail(error, "'%s' is not %s", text,
		    is_range ? "FUNCTION[:LINE[+COUNT|-LAST]] or SOURCE[:LINE[+COUNT|-LAST]]"
			     : "FUNCTION[:LINE|+OFFSET|%return] or SOURCE:LINE");
}

bool probe_spec_parse(struct arena *arena, const char *text, struct probe_spec *spec,
		      struct error *error)
{
	text += strspn(text, SPACES);

	char *first = arena_copy_text(arena, text, strcspn(text, SPACES));
	const char *arguments = text + strlen(first), *equals = strchr(first, '=');

	*spec = (struct probe_spec){ .point_text = first };
	if (equals && equals > first && equals[-1] != '\\') {
		spec->point_text = split_at(first, '=');
		spec->event = split_at(first, ':');
		*(spec->event ? &spec->group : &spec->event) = first;
		if (!is_name(spec->event) || (spec->group && !is_name(spec->group)))
			return fail(
				error,
				"'%s' does not start with [GROUP:]EVENT=, in letters, digits and _",
				text);
	}
	return probe_point_parse(arena, spec->point_text, false, &spec->point, error) &&
	       probe_arguments_parse(arena, arguments, &spec->arguments, error);
}

static bool filter_alternatives(const char **at, const char *name, int depth);

static bool filter_term(const char **at, const char *name, int depth)
{
	bool is_negated = false, takes;

	for (; *(*at += strspn(*at, SPACES)) == '!'; ++*at)
		is_negated = !is_negated;
	if (**at == '(' && depth < DEEPEST_FILTER) {
		++*at;
		takes = filter_alternatives(at, name, depth + 1);
		*at += **at == ')';
	} else {
		char pattern[256];
		size_t length = strcspn(*at, "&|)" SPACES);

		snprintf(pattern, sizeof pattern, "%.*s", (int)length, *at);
		takes = fnmatch(pattern, name, 0) == 0;
		*at += length;
	}
	*at += strspn(*at, SPACES);
	return takes != is_negated;
}

static bool filter_alternatives(const char **at, const char *name, int depth)
{
	for (bool any = false, all = true;; ++*at) {
		all &= filter_term(at, name, depth);
		if (**at == '&')
			continue;
		any |= all;
		all = true;
		if (**at != '|')
			return any;
	}
}

bool probe_filter_takes(const char *filter, const char *name)
{
	return filter_alternatives(&filter, name, 0);
}
