#include "capture/events/event_list.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/events/core_kinds.h"
#include "capture/events/event_open.h"
#include "capture/events/own_probes.h"

#include <unistd.h>

static bool is_weak(const struct event_item *item, const struct draft_list *drafts)
{
	array_for_each (draft, drafts)
		if (strchr(draft->modifiers, 'W'))
			return true;
	return strchr(item->group_modifiers, 'W');
}

/* Tries them out on this process. The kernel refuses a group that its counters cannot hold. */
static bool fit_together(const struct draft_list *drafts)
{
	struct id_list fds = { 0 };
	bool fit = true;

	for (size_t i = 0; fit && i < drafts->count; i++) {
		struct perf_event_attr attr = drafts->items[i].attr;

		attr.disabled = i == 0;
		attr.exclude_kernel |=
			attr.type != PERF_TYPE_BREAKPOINT && attr.type < PERF_TYPE_MAX;
		attr.exclude_guest = 0;

		int fd = event_open_in_group(&attr, 0, -1, i ? fds.items[0] : -1);

		array_push(&fds, fd);
		fit = fd >= 0;
	}
	array_for_each (fd, &fds)
		file_close(*fd);
	array_free(&fds);
	return fit;
}

static bool finish_drafts(const struct event_list *list, const struct event_item *item,
			  struct draft_list *drafts, struct error *error)
{
	array_for_each (draft, drafts) {
		bool is_leader = !item->is_group || draft == drafts->items;

		draft->attr.size = sizeof draft->attr;
		if (draft->terms.tool && !(list->verb && text_equals(list->verb, "count")))
			return fail(error, "'%s' can only be counted, with `plumb stat`",
				    draft->name);
		if (!event_modifiers_apply(draft, item->group_modifiers, is_leader, error))
			return false;
	}
	return true;
}

static void adopt(struct event_list *list, const struct event_item *item, struct draft_list *drafts)
{
	struct recording *recording = list->recording;
	struct event_group *group = NULL;

	if (item->is_group && (!is_weak(item, drafts) || fit_together(drafts))) {
		group = arena_allocate(&recording->arena, sizeof *group);
		*group = (struct event_group){
			.name = item->group_name ? recording_keep_text(recording, item->group_name)
						 : NULL,
			.first = (uint32_t)recording->events.count,
			.count = (uint32_t)drafts->count,
		};
	}
	array_for_each (draft, drafts) {
		struct event *event = recording_add_event(recording, &draft->attr);

		recording_name_event(
			event, recording_keep_text(recording, draft->given_name ? draft->given_name
										: draft->name));
		event->group = group;
		array_push(&list->terms, draft->terms);
	}
	drafts->count = 0;
}

static void free_drafts(struct draft_list *drafts)
{
	array_for_each (draft, drafts)
		array_free(&draft->terms.cpus);
	array_free(drafts);
}

static bool add_drafts(struct event_list *list, const struct event_item *item,
		       struct draft_list *drafts, struct error *error)
{
	bool is_sound = finish_drafts(list, item, drafts, error);

	if (is_sound && drafts->count)
		adopt(list, item, drafts);
	return is_sound;
}

static bool has_several_kinds(const struct draft_list *drafts)
{
	uint32_t seen = 0;

	array_for_each (draft, drafts) {
		if (seen && draft->terms.core_kind && draft->terms.core_kind != seen)
			return true;
		seen = seen ? seen : draft->terms.core_kind;
	}
	return false;
}

static bool add_item(struct event_list *list, const struct event_item *item,
		     const struct pmu_list *kinds, struct error *error)
{
	struct draft_list drafts = { 0 };
	bool is_sound = true;

	for (size_t i = 0; is_sound && i < item->events.count; i++)
		is_sound = event_lookup(list, &item->events.items[i], kinds, &drafts, error);
	if (item->is_group && has_several_kinds(&drafts)) {
		array_for_each (kind, kinds) {
			struct draft_list members =
				core_kinds_members(&list->recording->arena, kind, &drafts);

			is_sound = is_sound && add_drafts(list, item, &members, error);
			free_drafts(&members);
		}
	} else {
		is_sound = is_sound && add_drafts(list, item, &drafts, error);
	}
	free_drafts(&drafts);
	return is_sound;
}

static bool keep_chosen_kind(const struct event_list *list, struct pmu_list *kinds,
			     struct error *error)
{
	if (!list->only_kind)
		return true;
	array_for_each (kind, kinds)
		if (text_equals(kind->name, list->only_kind) ||
		    (text_starts_with(kind->name, "cpu_") &&
		     text_equals(kind->name + 4, list->only_kind))) {
			*kinds->items = *kind;
			kinds->count = 1;
			return true;
		}
	return fail(error, "this machine has no kind of core named '%s'", list->only_kind);
}

bool event_list_add(struct event_list *list, const char *text, struct error *error)
{
	const char *rest = text;
	struct pmu_list kinds = core_kinds_list(&list->recording->arena);
	bool is_sound = keep_chosen_kind(list, &kinds, error);

	list->first_of_latest = list->terms.count;
	while (is_sound && *rest) {
		struct event_item item;

		is_sound = event_syntax_next_item(&list->recording->arena, &rest, &item, error) &&
			   add_item(list, &item, &kinds, error);
		array_free(&item.events);
	}
	array_free(&kinds);
	return is_sound && (list->terms.count > list->first_of_latest ||
			    fail(error, "'%s' names no event", text));
}

static void add_condition(struct event_list *list, struct event_terms *terms, const char *filter)
{
	struct arena *arena = &list->recording->arena;

	terms->filter = terms->filter ? arena_format(arena, "(%s) && (%s)", terms->filter, filter)
				      : arena_copy_string(arena, filter);
}

bool event_list_filter(struct event_list *list, const char *filter, struct error *error)
{
	struct recording *recording = list->recording;

	if (!list->terms.count)
		return fail(error, "a filter must follow the -e that it is for");
	if (!filter[strspn(filter, " \t\r\n")])
		return fail(error, "the filter is empty");
	for (size_t i = list->first_of_latest; i < list->terms.count; i++) {
		if (recording->events.items[i]->attr.type != PERF_TYPE_TRACEPOINT)
			return fail(error,
				    "'%s' is not a tracepoint, so it takes no filter\n"
				    "  A filter is for every event of the -e before it.",
				    recording->events.items[i]->name);
		add_condition(list, &list->terms.items[i], filter);
	}
	return true;
}

bool event_list_set_arguments(struct event_list *list, const char *arguments, struct error *error)
{
	if (!list->terms.count)
		return fail(error, "it must follow the -e that it is for");
	for (size_t i = list->first_of_latest; i < list->terms.count; i++) {
		if (!list->terms.items[i].probe.kind)
			return fail(
				error,
				"'%s' has its fields already\n"
				"  Arguments are for every event of the -e before them, which must be uprobe:,\n"
				"  kprobe:, their forms for returns, or an sdt_ probe that `plumb probe` has not added.",
				list->recording->events.items[i]->name);
		list->terms.items[i].probe.arguments =
			arena_copy_string(&list->recording->arena, arguments);
	}
	return true;
}

const char *event_list_filter_against_self(struct event_list *list)
{
	return arena_format(&list->recording->arena, "common_pid != %d", getpid());
}

void event_list_exclude_self(struct event_list *list)
{
	array_for_each (terms, &list->terms)
		if (terms->kind == EVENT_TRACEPOINT)
			add_condition(list, terms, event_list_filter_against_self(list));
}

bool event_list_limit_privilege(struct event_list *list, struct error *error)
{
	if (list->only_user && list->only_kernel)
		return fail(error, "--all-user and --all-kernel leave nothing; give only one");
	array_for_each (event, &list->recording->events) {
		struct event_terms *terms = &list->terms.items[(*event)->index];

		if (terms->names_privilege || (!list->only_user && !list->only_kernel))
			continue;
		terms->names_privilege = true;
		(*event)->attr.exclude_user = list->only_kernel;
		(*event)->attr.exclude_kernel = list->only_user;
	}
	return true;
}

void event_list_add_copy(struct event_list *list, size_t index)
{
	struct recording *recording = list->recording;
	const struct event *model = recording->events.items[index];
	struct event *copy = recording_add_event(recording, &model->attr);
	struct event_terms terms = list->terms.items[index];

	recording_name_event(copy, model->name);
	if (model->group && model->group->first == index)
		copy->group = arena_copy(&recording->arena,
					 &(struct event_group){ model->group->name, copy->index,
								model->group->count },
					 sizeof *copy->group);
	else if (model->group)
		copy->group = recording->events.items[copy->index - 1]->group;
	terms.cpus = (struct id_list){ 0 };
	array_for_each (cpu, &list->terms.items[index].cpus)
		array_push(&terms.cpus, *cpu);
	array_push(&list->terms, terms);
}

void event_list_repeat(struct event_list *list, size_t times)
{
	for (size_t count = list->terms.count, i = 0; i < times * count; i++)
		event_list_add_copy(list, i % count);
}

bool event_list_names(const struct event_list *list, const struct event *event, const char *name)
{
	const char *whole = list->terms.items[event->index].split_from;

	return !*name || event_names_agree(event->name, name) ||
	       (whole && text_equals(whole, name));
}

void event_list_free(struct event_list *list)
{
	array_for_each (terms, &list->terms)
		array_free(&terms->cpus);
	array_free(&list->terms);
	for (size_t i = 0; i < COUNT_OF(list->own_probes); i++) {
		own_probes_free(list->own_probes[i]);
		list->own_probes[i] = NULL;
	}
}
