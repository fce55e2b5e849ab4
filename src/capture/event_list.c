#include "capture/event_list.h"

#include "base/text.h"
#include "perfdata/event_names.h"

#include <strings.h>

enum { MOST_PRECISE = 3 };

static const struct generic_event *find_generic(const char *name)
{
	for (const struct generic_event *known = generic_events; known->name; known++)
		if (strcasecmp(known->name, name) == 0 ||
		    (known->alias && strcasecmp(known->alias, name) == 0))
			return known;
	return NULL;
}

static bool apply_modifiers(struct perf_event_attr *attr, const char *modifiers,
			    struct error *error)
{
	unsigned precision = 0;

	if (strpbrk(modifiers, "ukh")) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	for (const char *at = modifiers; *at; at++) {
		if (!strchr("ukhp", *at))
			return fail(
				error,
				"the event modifier '%c' is not supported\n  There are u, k, h and p.",
				*at);
		precision += *at == 'p';
	}
	if (precision > MOST_PRECISE)
		return fail(error, "an event takes the modifier 'p' at most three times");
	attr->precise_ip = precision & MOST_PRECISE;
	return true;
}

static bool parse_event(struct event_list *list, char *text, struct error *error)
{
	struct recording *recording = list->recording;
	const char *full_name = recording_keep_text(recording, text);
	const struct generic_event *known = find_generic(strsep(&text, ":"));

	if (!known)
		return fail(
			error,
			"the event '%s' is unknown or not supported\n"
			"  plumb records the generic hardware and software events, such as cycles,\n"
			"  instructions, cache-misses, cpu-clock, page-faults and context-switches.",
			full_name);

	struct perf_event_attr attr = { .size = sizeof attr,
					.type = known->type,
					.config = known->config };

	if (text && !apply_modifiers(&attr, text, error))
		return false;
	recording_add_event(recording, &attr)->name = full_name;
	array_push(&list->terms,
		   (struct event_terms){ .names_privilege = text && strpbrk(text, "ukh") });
	return true;
}

bool event_list_add(struct event_list *list, const char *text, struct error *error)
{
	size_t before = list->terms.count;
	char *copy = copy_string(text), *rest = copy;
	bool parsed = true;

	for (char *name; parsed && (name = text_next_item(&rest, ","));)
		parsed = parse_event(list, name, error);
	free(copy);
	return parsed && (list->terms.count > before || fail(error, "'%s' names no event", text));
}

void event_list_free(struct event_list *list)
{
	array_for_each (terms, &list->terms)
		array_free(&terms->cpus);
	array_free(&list->terms);
}
