#include "commands/trace/trace_selection.h"

#include "base/text.h"
#include "capture/events/event_syntax.h"

#include <fnmatch.h>

struct selection {
	struct trace_settings *settings;
	struct syscall_table *calls;
	struct event_list *events;
	const struct recording *recording;
	bool has_named_calls, ends_with_event;
};

static bool add_other_event(const struct selection *selection, const char *name,
			    struct error *error)
{
	struct syscall_log_settings *log = &selection->settings->log;

	if (selection->events)
		return event_list_add(selection->events, name, error);
	array_push(&log->event_patterns, copy_string(name));
	array_for_each (event, &selection->recording->events)
		if (fnmatch(name, (*event)->name, 0) == 0)
			return true;
	return strchr(name, ':') || fail(error, "it is no tracepoint");
}

static bool select_item(struct selection *selection, const char *name, bool is_excluded,
			struct error *error)
{
	struct spelling spelling = { .typed = name };
	bool may_be_call = !strpbrk(name, ":/{");

	selection->ends_with_event = !may_be_call || !syscall_table_choose(selection->calls, name,
									   is_excluded, &spelling);
	selection->has_named_calls |= !selection->ends_with_event;
	if (!selection->ends_with_event)
		return true;
	if (is_excluded && !may_be_call)
		return fail(error, "'!' is for system calls, and '%s' is not one", name);
	if (!is_excluded && add_other_event(selection, name, error))
		return true;
	if (may_be_call && *spelling.nearest)
		return fail(error, "there is no system call or event '%s'\n  Did you mean %s?",
			    name, spelling.nearest);
	return may_be_call ? fail(error, "there is no system call or event '%s'", name) : false;
}

/* As in perf, a ! at the start is for all of the list. */
static bool select_list(struct selection *selection, const char *text, struct error *error)
{
	const char *rest = text + strspn(text, " \t");
	bool excludes_all = *rest == '!', is_sound = true, is_empty = true;
	struct arena arena = { 0 };

	while (is_sound && *(rest += strspn(rest, ", \t\r\n"))) {
		bool is_excluded = excludes_all || *rest == '!';
		const char *start = rest += strspn(rest, "! ");
		struct event_item item;

		is_sound = event_syntax_next_item(&arena, &rest, &item, error);
		array_free(&item.events);

		char *typed = arena_copy_text(&arena, start, (size_t)(rest - start));
		const char *name = text_next_item(&typed, "");

		is_sound = is_sound && select_item(selection, name ? name : "", is_excluded, error);
		is_empty = false;
	}
	arena_free(&arena);
	return is_sound && (!is_empty || fail(error, "'%s' names no system call or event", text));
}

static bool select_by_filter(struct selection *selection, const char *filter, struct error *error)
{
	if (!selection->events)
		return fail(error, "--filter is applied by the kernel, so it cannot go with -i");
	if (!selection->ends_with_event)
		return fail(error, "--filter must follow an -e that ends with a tracepoint");
	return event_list_filter(selection->events, filter, error);
}

static bool add_implied_events(const struct trace_settings *settings, struct event_list *events,
			       struct error *error)
{
	return (!settings->faults.major ||
		event_list_add(events, "major-faults/period=1/", error)) &&
	       (!settings->faults.minor ||
		event_list_add(events, "minor-faults/period=1/", error)) &&
	       (!settings->log.summary.shows_run_time ||
		event_list_add(events, RUN_TIME_EVENT, error));
}

bool trace_select(struct trace_settings *settings, struct syscall_table *calls,
		  struct event_list *events, const struct recording *recording, struct error *error)
{
	struct selection selection = {
		.settings = settings, .calls = calls, .events = events, .recording = recording
	};

	array_for_each (selector, &settings->selectors)
		if (!(selector->is_filter ? select_by_filter : select_list)(&selection,
									    selector->text, error))
			return false;
	settings->log.shows_faults = settings->faults.major || settings->faults.minor;
	settings->shows_calls |= selection.has_named_calls ||
				 (!settings->selectors.count && !settings->log.shows_faults);
	settings->log.hides_other_events = !events && settings->selectors.count;
	return !events || add_implied_events(settings, events, error);
}
