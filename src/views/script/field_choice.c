#include "views/script/field_choice.h"

#include "perfdata/attr.h"

#include <strings.h>

static bool find_field(const char *name, size_t *index, struct error *error)
{
	struct buffer names = { 0 };
	const struct script_field *field;

	for (*index = 0; (field = script_field_at(*index)) && strcasecmp(field->name, name) != 0;
	     ++*index)
		buffer_format(&names, "%s%s", *index ? ", " : "", field->name);
	if (!field)
		error_set(error, "the field '%s' is unknown or not supported\n  There are %s.",
			  name, buffer_text(&names));
	array_free(&names);
	return field;
}

static bool apply_list(uint8_t *wishes, const char *list, struct error *error)
{
	char *copy = copy_string(list), *rest = copy;
	bool changes_default = strpbrk(list, "+-"), parsed = true;
	size_t index;

	if (!changes_default)
		memset(wishes, FIELD_REMOVED, MOST_SCRIPT_FIELDS);
	for (const char *word; parsed && (word = text_next_item(&rest, ","));) {
		bool has_sign = *word == '+' || *word == '-';

		parsed = find_field(word + has_sign, &index, error) &&
			 (has_sign == changes_default ||
			  fail(error, "'%s' mixes plain fields with +fields or -fields", list));
		if (parsed)
			wishes[index] = *word == '-' ? FIELD_REMOVED : FIELD_ADDED;
	}
	free(copy);
	return parsed;
}

bool field_choice_parse(struct field_choice *choice, const char *text, struct error *error)
{
	static const char *const prefixes[CLASS_COUNT] = {
		[CLASS_HARDWARE] = "hw:", [CLASS_SOFTWARE] = "sw:", [CLASS_TRACEPOINT] = "trace:"
	};

	for (size_t i = 0; i < CLASS_COUNT; i++)
		if (text_starts_with(text, prefixes[i]))
			return apply_list(choice->wishes[i], text + strlen(prefixes[i]), error);
	if (!text[strspn(text, ", ")])
		return fail(error, "there is no field in '%s'", text);
	for (size_t i = 0; i < CLASS_COUNT; i++)
		if (!apply_list(choice->wishes[i], text, error))
			return false;
	return true;
}

static bool is_default(const struct script_field *field, const struct event *event,
		       bool hides_stacks)
{
	bool is_counter = event_class_of(event) != CLASS_TRACEPOINT;

	switch (field->by_default) {
	case DEFAULT_FOR_COUNTERS:
		return is_counter;
	case DEFAULT_WITH_CODE:
		return is_counter || (event_has_stacks(event) && !hides_stacks);
	default:
		return field->by_default == ALWAYS_BY_DEFAULT;
	}
}

bool field_choice_apply(const struct field_choice *choice, const struct event *event,
			bool hides_stacks, bool others_have_branches, struct event_fields *fields,
			struct error *error)
{
	const uint8_t *wishes = choice->wishes[event_class_of(event)];
	const struct script_field *field;

	for (size_t i = 0; (field = script_field_at(i)); i++) {
		bool is_added = wishes[i] == FIELD_ADDED;
		bool is_recorded = !field->needs || (event_fields(event) & field->needs);

		if (is_added && !is_recorded &&
		    !(others_have_branches && field->needs == PERF_SAMPLE_BRANCH_STACK))
			return fail(
				error,
				"cannot print the field '%s': the samples of '%s' do not have it%s",
				field->name, event->name, sample_field_advice(field->needs));
		if (!is_recorded || wishes[i] == FIELD_REMOVED ||
		    (!is_added && !is_default(field, event, hides_stacks)) ||
		    (field->is_for_tracepoints && event_class_of(event) != CLASS_TRACEPOINT))
			continue;
		array_push(&fields->all, field);
		fields->effects |= field->effects;
	}
	return true;
}

bool field_choice_needs_lines(const struct field_choice *choice)
{
	const struct script_field *field;

	for (size_t i = 0; (field = script_field_at(i)); i++)
		for (size_t kind = 0; kind < CLASS_COUNT; kind++)
			if ((field->effects & SHOWS_LINE) && choice->wishes[kind][i] == FIELD_ADDED)
				return true;
	return false;
}

bool script_field_help(size_t index, const char **name, const char **help)
{
	const struct script_field *field = script_field_at(index);

	if (field) {
		*name = field->name;
		*help = field->help;
	}
	return field;
}
