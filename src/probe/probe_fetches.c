#include "probe/probe_fetches.h"

#include "probe/probe_registers.h"

#include <ctype.h>

#define RESULT "$retval"

enum { LONGEST_FIELD_NAME = 31 };

struct chooser {
	const struct probe_finder *finder;
	const struct probe_point *point;
	struct found_sites *found;
	struct arena *arena;
	struct interner names; /* of the fields so far */
};

static bool names_variable(const char *value)
{
	return isalpha((unsigned char)*value) || *value == '_';
}

static bool names_all(const char *value)
{
	return text_equals(value, "$params") || text_equals(value, "$vars");
}

bool probe_arguments_need_types(const struct probe_arguments *arguments)
{
	array_for_each (argument, arguments)
		if (names_variable(argument->value) || names_all(argument->value) ||
		    text_starts_with(argument->value, RESULT))
			return true;
	return false;
}

static const char *fetch_variable(const struct chooser *chooser, const struct found_site *site,
				  const struct probe_argument *argument, struct error *error)
{
	const char *value = argument->value;
	int length = (int)strcspn(value, ".-[");

	array_for_each (variable, &site->variables) {
		if (strncmp(variable->name, value, (size_t)length) != 0 || variable->name[length])
			continue;
		if (!chooser->point->on_return || variable->is_global)
			return value_fetch(chooser->arena, variable->value, value + length,
					   argument, error);
		error_set(error,
			  "'%.*s' is gone when the function returns\n"
			  "  Probe its entry too, and pair the two with plumb latency.",
			  length, value);
		return NULL;
	}
	if (site->why_no_variables)
		error_set(error,
			  "cannot find '%.*s': %s\n  $arg1 and so on, and registers, need none.",
			  length, value, site->why_no_variables);
	else
		error_set(
			error,
			"there is no variable '%.*s' at %s\n  plumb probe -V lists those there are.",
			length, value, site->description ? site->description : site->site.place);
	return NULL;
}

/* The kernel knows $argN only in its own functions. It may be within +OFFSET(...). */
static const char *with_argument_register(const struct chooser *chooser, const char *value,
					  struct error *error)
{
	const struct probed_binary *binary = chooser->finder->binary;
	const struct probe_point *point = chooser->point;
	const char *at = binary->is_kernel ? NULL : strstr(value, "$arg");
	char *rest;

	if (!at)
		return value;

	const char *fetch =
		probe_register_of_argument(chooser->arena, binary->code->header.e_machine,
					   strtoull(at + strlen("$arg"), &rest, 10));

	if (fetch && !point->on_return && !point->has_line && !point->offset && !point->usdt)
		return arena_format(chooser->arena, "%.*s%s%s", (int)(at - value), value, fetch,
				    rest);
	error_set(
		error,
		"'%s': only the first few arguments have known places, and only at a function's entry",
		value);
	return NULL;
}

static const char *fetch(const struct chooser *chooser, const struct found_site *site,
			 const struct probe_argument *argument, struct error *error)
{
	const char *value = argument->value;

	if (names_variable(value))
		return fetch_variable(chooser, site, argument, error);
	if (strstr(value, RESULT) && !chooser->point->on_return) {
		error_set(error, RESULT " is for a probe of a return");
		return NULL;
	}
	if (text_starts_with(value, RESULT))
		return value_fetch(chooser->arena,
				   (struct value){ VALUE_DIRECT, RESULT, 0, site->result },
				   value + strlen(RESULT), argument, error);
	if (!(value = with_argument_register(chooser, value, error)))
		return NULL;
	/* Those are in the kernel's own notation, where a string is at the address that is read. */
	if (strchr("+-@", *argument->value) || text_equals(value, "$comm"))
		return argument->type ? arena_format(chooser->arena, "%s:%s", value, argument->type)
				      : value;
	return value_fetch(chooser->arena, (struct value){ VALUE_DIRECT, .base = value }, "",
			   argument, error);
}

/* As in perf: the last member of a variable, or else the argument's number. */
static const char *field_name(struct chooser *chooser, const struct probe_argument *argument)
{
	const char *name = argument->name, *value = argument->value;
	size_t count = chooser->names.values.count;

	if (!name && (names_variable(value) || strstr(value, "->"))) {
		for (const char *at; (at = strpbrk(value, ".>"));)
			value = at + 1;
		name = arena_copy_text(chooser->arena, value, strcspn(value, "["));
	}
	if (!name && *value == '$')
		name = value + 1;
	name = name ? probe_name_from(chooser->arena, name)
		    : arena_format(chooser->arena, "arg%zu", count + 1);
	name = arena_format(chooser->arena, "%.*s", LONGEST_FIELD_NAME - 4, name);
	if (intern(&chooser->names, name, strlen(name)) == count)
		return name;
	name = arena_format(chooser->arena, "%s_%zu", name, count + 1);
	intern_text(&chooser->names, name);
	return name;
}

static const char *type_in(const char *fetched)
{
	const char *colon = strrchr(fetched, ':');

	return colon ? colon : "";
}

/* A field has one type, so each site must give that. */
static bool add_field(struct chooser *chooser, const struct probe_argument *argument,
		      struct error *error)
{
	const char **fetches = allocate_zeroed(chooser->found->count, sizeof *fetches);
	bool is_fetched = true;

	for (size_t i = 0; is_fetched && i < chooser->found->count; i++) {
		is_fetched =
			(fetches[i] = fetch(chooser, &chooser->found->items[i], argument, error));
		if (is_fetched && !text_equals(type_in(fetches[i]), type_in(*fetches)))
			is_fetched = fail(
				error,
				"'%s' has different types at the probe's sites\n  Give it one, as in %s%s.",
				argument->value, argument->value, type_in(*fetches));
	}

	const char *name = is_fetched ? field_name(chooser, argument) : NULL;

	for (size_t i = 0; is_fetched && i < chooser->found->count; i++) {
		struct probe_site *site = &chooser->found->items[i].site;

		site->arguments =
			arena_format(chooser->arena, "%s %s=%s", site->arguments, name, fetches[i]);
	}
	free(fetches);
	return is_fetched;
}

static bool add_all(struct chooser *chooser, bool with_locals, struct error *error)
{
	const struct found_site *first = chooser->found->items;

	if (first->why_no_variables)
		return fail(error, "cannot list the variables: %s", first->why_no_variables);
	array_for_each (variable, &first->variables)
		if ((variable->is_parameter || (with_locals && !variable->is_global)) &&
		    !add_field(chooser, &(struct probe_argument){ .value = variable->name }, error))
			notify(chooser->finder->notices, "%s is left out. %s", variable->name,
			       error->message);
	return true;
}

bool probe_fetches_choose(const struct probe_finder *finder, const struct probe_point *point,
			  const struct probe_arguments *arguments, struct found_sites *found,
			  struct error *error)
{
	struct chooser chooser = { finder, point, found, .arena = &finder->binary->arena };
	bool chosen = true;

	for (size_t i = 0; i < found->count; i++)
		found->items[i].site.arguments = "";
	if (point->usdt && !arguments->count)
		chosen = add_all(&chooser, false, error);
	array_for_each (argument, arguments)
		chosen = chosen && (names_all(argument->value)
					    ? add_all(&chooser, argument->value[1] == 'v', error)
					    : add_field(&chooser, argument, error));
	interner_free(&chooser.names);
	return chosen;
}
