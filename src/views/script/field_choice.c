#include "views/script/field_choice.h"

#include "base/spelling.h"
#include "perfdata/attr.h"

#include <strings.h>

static bool find_field(const char *name, size_t *index, struct error *error)
{
	static const char *const of_guests[] = { "machine_pid", "vcpu" };
	struct spelling spelling = { .typed = name };
	const struct script_field *field;

	for (*index = 0; (field = script_field_at(*index)) && strcasecmp(field->name, name) != 0;
	     ++*index)
		spelling_offer(&spelling, field->name);
	if (field)
		return true;

	const char *instead = text_is_among(name, of_guests, COUNT_OF(of_guests))
				      ? "It is about virtual machines. Run plumb inside the guest."
			      : text_equals(name, "metric")
				      ? "plumb stat -I prints metrics over time."
				      : NULL;

	if (instead)
		return fail(error, "the field '%s' is perf's, and plumb does not have it\n  %s",
			    name, instead);
	if (*spelling.nearest)
		return fail(error, "the field '%s' is unknown\n  Did you mean %s?", name,
			    spelling.nearest);
	return fail(error, "the field '%s' is unknown\n  See: plumb script --help", name);
}

static bool apply_list(uint8_t *wishes, const char *list, struct error *error)
{
	char *copy = copy_string(list), *rest = copy;
	bool changes_default = false, parsed = true;
	size_t index;

	for (const char *at = list; at; at = strchr(at + 1, ','))
		changes_default |= at[strspn(at, ", ")] && strchr("+-", at[strspn(at, ", ")]);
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
	static const char *const prefixes[CLASS_COUNT] = { [CLASS_HARDWARE] = "hw:",
							   [CLASS_SOFTWARE] = "sw:",
							   [CLASS_TRACEPOINT] = "trace:",
							   [CLASS_SYNTHESIZED] = "synth:" };

	for (size_t i = 0; i < CLASS_COUNT; i++)
		if (text_starts_with(text, prefixes[i]))
			return apply_list(choice->wishes[i], text + strlen(prefixes[i]), error);
	/* perf has classes for raw events and breakpoints, which count as hardware's here. */
	if (text_starts_with(text, "raw:") || text_starts_with(text, "break:"))
		return apply_list(choice->wishes[CLASS_HARDWARE], strchr(text, ':') + 1, error);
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
		return is_counter && event_class_of(event) != CLASS_SYNTHESIZED;
	case DEFAULT_FOR_BRANCHES:
		return event_is_of_branches(event);
	case DEFAULT_WITH_CODE:
		return is_counter || (event_has_stacks(event) && !hides_stacks);
	default:
		return field->by_default == ALWAYS_BY_DEFAULT;
	}
}

bool field_choice_apply(const struct field_choice *choice, const struct event *event,
			bool hides_stacks, uint64_t optional, struct event_fields *fields,
			struct error *error)
{
	const uint8_t *wishes = choice->wishes[event_class_of(event)];
	const struct script_field *field;

	for (size_t i = 0; (field = script_field_at(i)); i++) {
		bool is_added = wishes[i] == FIELD_ADDED;
		bool is_recorded = !field->needs || (event_fields(event) & field->needs);
		bool is_missed = is_added && !is_recorded && !(optional & field->needs);

		/* BOLT's perf2bolt asks for it in any case, and goes on only after these very
		 * words. */
		if (is_missed && field->needs == PERF_SAMPLE_ADDR)
			return fail(
				error,
				"Samples for '%s' event do not have ADDR attribute set. Cannot print 'addr' field.%s",
				event->name, sample_field_advice(field->needs));
		if (is_missed)
			return fail(
				error,
				"cannot print the field '%s': the samples of '%s' do not have it%s",
				field->name, event->name, sample_field_advice(field->needs));
		/* Readers of a trace's text count on this column in every line. */
		is_recorded |= is_added && field->needs == PERF_SAMPLE_ADDR;
		if (!is_recorded || wishes[i] == FIELD_REMOVED ||
		    (!is_added && !is_default(field, event, hides_stacks)) ||
		    (field->is_for_tracepoints && event_class_of(event) != CLASS_TRACEPOINT))
			continue;
		if ((field->effects & SHOWS_BRANCH_COUNTERS) &&
		    !(event->attr.branch_sample_type & BRANCH_COUNTERS))
			return fail(
				error,
				"cannot print the field '%s': the branches of '%s' have no counters",
				field->name, event->name);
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

bool field_choice_adds(const struct field_choice *choice, const char *name)
{
	struct error ignored;
	size_t index;
	bool adds = false;

	for (size_t kind = 0; kind < CLASS_COUNT && find_field(name, &index, &ignored); kind++)
		adds |= choice->wishes[kind][index] == FIELD_ADDED;
	return adds;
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
