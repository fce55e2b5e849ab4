/* Decides what kind of event a name is. */
#include "base/spelling.h"
#include "base/text.h"
#include "capture/events/core_kinds.h"
#include "capture/events/generic_events.h"
#include "capture/events/known_events.h"
#include "capture/events/trace_events.h"
#include "capture/events/vendor_events.h"
#include "capture/host/tracefs.h"

enum outcome { FOUND, NOT_FOUND, FAILED };

struct lookup {
	struct event_list *list;
	struct arena *arena;
	const char *name; /* without modifiers */
	const char *terms, *modifiers;
	struct draft_list *drafts;
	struct error *error;
	const struct pmu_list *kinds; /* of core */
};

/* Applies the terms, and makes the whole name. `alias` is a term that the name stands for. */
static enum outcome add(const struct lookup *lookup, struct event_draft draft,
			const struct pmu_description *pmu, const char *alias)
{
	struct arena *arena = lookup->arena;
	const char *terms =
		arena_format(arena, "%s,%s,%s", pmu ? trace_usual_terms(arena, pmu) : "", alias,
			     lookup->terms ? lookup->terms : "");

	if (!event_terms_apply(arena, &draft, pmu, terms, lookup->error) ||
	    (pmu && !trace_check_config(arena, pmu, draft.attr.config, lookup->error)))
		return FAILED;
	draft.terms.trace = pmu ? trace_type_of(pmu) : AUXTRACE_NONE;
	draft.modifiers = arena_format(arena, "%s%s", draft.modifiers ? draft.modifiers : "",
				       lookup->modifiers);
	array_for_each (kind, lookup->kinds)
		if (pmu && pmu->type == kind->type)
			draft.terms.core_kind = kind->type;
	if (pmu && draft.terms.core_kind && draft.name != pmu->name) {
		draft.terms.split_from = lookup->name;
		draft.name = arena_format(arena, "%s/%s%s%s/%s", pmu->name, draft.name,
					  lookup->terms ? "," : "",
					  lookup->terms ? lookup->terms : "", draft.modifiers);
	} else if (lookup->terms) {
		draft.name =
			arena_format(arena, "%s/%s/%s", draft.name, lookup->terms, draft.modifiers);
	} else if (*draft.modifiers) {
		draft.name = arena_format(arena, "%s:%s", draft.name, draft.modifiers);
	}
	if (pmu)
		pmu_list_cpus(arena, pmu, &draft.terms.cpus);
	array_push(lookup->drafts, draft);
	return FOUND;
}

static enum outcome try_generic(const struct lookup *lookup)
{
	struct event_draft draft = { 0 };

	if (!generic_event_find(lookup->arena, lookup->name, &draft))
		return NOT_FOUND;
	if (!lookup->kinds->count || draft.attr.type == PERF_TYPE_SOFTWARE)
		return add(lookup, draft, NULL, "");
	array_for_each (kind, lookup->kinds) {
		struct event_draft own = draft;

		core_kinds_narrow(lookup->arena, kind, &own);
		if (add(lookup, own, kind, "") == FAILED)
			return FAILED;
	}
	return FOUND;
}

/* PMU/TERMS/ */
static enum outcome try_pmu(const struct lookup *lookup)
{
	struct pmu_list pmus = { 0 };
	enum outcome outcome = NOT_FOUND;

	if (lookup->terms)
		pmu_find(lookup->arena, lookup->name, &pmus);
	array_for_each (pmu, &pmus)
		if (outcome != FAILED)
			outcome = add(
				lookup,
				(struct event_draft){ .name = pmu->name, .attr.type = pmu->type },
				pmu, "");
	array_free(&pmus);
	return outcome;
}

/* A name that some PMUs have for an event. */
static enum outcome try_alias(const struct lookup *lookup)
{
	struct pmu_list pmus = { 0 };
	enum outcome outcome = NOT_FOUND;
	struct pmu_alias alias;

	pmu_find(lookup->arena, "*", &pmus);
	array_for_each (pmu, &pmus)
		if (outcome != FAILED && pmu_find_alias(lookup->arena, pmu, lookup->name, &alias))
			outcome = add(
				lookup,
				(struct event_draft){ .name = alias.name, .attr.type = pmu->type },
				pmu, alias.name);
	array_free(&pmus);
	return outcome;
}

/* `kind` is NULL unless the CPU is hybrid. */
static enum outcome try_vendor_for(const struct lookup *lookup, const struct pmu_description *kind)
{
	struct event_draft draft = { .name = lookup->name };
	enum vendor_cores cores =
		!kind ? VENDOR_ANY_CORES
		: text_equals(kind->name, "cpu_atom") || text_equals(kind->name, "cpu_lowpower")
			? VENDOR_ATOM_CORES
			: VENDOR_OTHER_CORES;
	enum vendor_result result =
		vendor_events_find(lookup->name, cores, &draft.attr, lookup->error);

	if (result != VENDOR_FOUND)
		return result == VENDOR_UNKNOWN ? NOT_FOUND : FAILED;
	if (kind)
		core_kinds_narrow(lookup->arena, kind, &draft);
	return add(lookup, draft, kind, "");
}

/* Each kind of core has its own codes, and may lack the event. */
static enum outcome try_vendor(const struct lookup *lookup)
{
	enum outcome best = NOT_FOUND;

	array_for_each (kind, lookup->kinds) {
		enum outcome outcome = try_vendor_for(lookup, kind);

		if (best != FOUND && outcome != NOT_FOUND)
			best = outcome;
	}
	return best == NOT_FOUND ? try_vendor_for(lookup, NULL) : best;
}

static enum outcome try_tracepoints(const struct lookup *lookup)
{
	char *name = arena_copy_string(lookup->arena, lookup->name);
	const char *system = text_next_item(&name, ":"), *event = text_next_item(&name, "");
	struct name_list names = { 0 };
	enum outcome outcome = NOT_FOUND;

	if (!event || strchr(event, ':'))
		return NOT_FOUND;

	const char *root = tracefs_root(lookup->error);

	if (!root)
		return FAILED;
	tracefs_list(lookup->arena, root, system, event, &names);
	for (size_t i = 0; i < names.count && outcome != FAILED; i++) {
		struct event_draft draft = {
			.name = names.items[i],
			.attr.type = PERF_TYPE_TRACEPOINT,
			.terms = { .kind = tracefs_is_probe(root, names.items[i])
						   ? EVENT_PROBE
						   : EVENT_TRACEPOINT,
				   .tracepoint = names.items[i] },
		};
		uint64_t id = 0;

		outcome = tracefs_read_id(root, draft.name, &id, lookup->error) ? FOUND : FAILED;
		draft.attr.config = id;
		if (outcome == FOUND)
			outcome = add(lookup, draft, NULL, "");
	}
	array_free(&names);
	if (outcome != NOT_FOUND || !text_starts_with(system, "sdt_"))
		return outcome;

	const char *point = arena_format(lookup->arena, "%s:%s", system, event);

	return add(lookup,
		   (struct event_draft){
			   .name = point,
			   .attr.type = PERF_TYPE_TRACEPOINT,
			   .terms = { EVENT_PROBE, .probe = { PROBE_USDT, .point = point } } },
		   NULL, "");
}

/* A name with a colon is far more often a tracepoint, so that spares loading libpfm4. */
static enum outcome try_tracepoints_or_vendor(const struct lookup *lookup)
{
	enum outcome outcome = try_tracepoints(lookup);
	struct error unheard;
	struct lookup second = *lookup;

	if (outcome == FOUND)
		return FOUND;
	if (outcome == NOT_FOUND)
		return try_vendor(lookup);
	second.error = &unheard;
	return try_vendor(&second) == FOUND ? FOUND : FAILED;
}

static enum outcome try_simple_names(const struct lookup *lookup)
{
	enum outcome outcome = try_pmu(lookup);

	if (outcome == NOT_FOUND)
		outcome = try_generic(lookup);
	return outcome == NOT_FOUND ? try_alias(lookup) : outcome;
}

/* The same lookup, with what follows the name's last colon taken as modifiers. */
static struct lookup split_modifiers(const struct lookup *whole)
{
	struct lookup split = *whole;
	char *name = arena_copy_string(whole->arena, whole->name), *colon = strrchr(name, ':');

	if (colon) {
		char *rest = colon + 1;
		const char *modifiers = text_next_item(&rest, "");

		*colon = '\0';
		split.name = text_next_item(&name, "");
		split.name = split.name ? split.name : "";
		split.modifiers = arena_format(whole->arena, "%s%s", modifiers ? modifiers : "",
					       whole->modifiers);
	}
	return split;
}

static bool refuse_pmu(const struct lookup *lookup)
{
	struct spelling spelling = { .typed = lookup->name };
	struct pmu_list pmus = { 0 };

	pmu_find(lookup->arena, "*", &pmus);
	array_for_each (pmu, &pmus)
		spelling_offer(&spelling, pmu->name);
	array_free(&pmus);
	if (*spelling.nearest)
		return fail_here(lookup->error,
				 "this machine has no PMU '%s'\n  Did you mean '%s'?", lookup->name,
				 spelling.nearest);
	if (text_starts_with(lookup->name, "cpu") && !strchr(lookup->name, '-'))
		return fail_here(
			lookup->error,
			"this machine has no PMU '%s'\n"
			"  Virtual machines often have no hardware counters. See `plumb list`.",
			lookup->name);
	return known_events_refuse(lookup->name, lookup->error);
}

static bool look_up_by_name(const struct lookup *whole)
{
	struct lookup split = split_modifiers(whole);
	const struct lookup *likely = event_modifiers_are_valid(split.modifiers) ? &split : whole;
	enum outcome outcome = try_simple_names(&split);

	if (outcome == NOT_FOUND)
		outcome = try_tracepoints_or_vendor(likely);
	/* "sched:sched_switch:x" has a bad modifier, and "probe:hup" only seems to have some. */
	if (outcome == NOT_FOUND && strchr(whole->name, ':')) {
		struct lookup other = likely == whole ? split : *whole;

		outcome = try_tracepoints(&other);
		if (outcome == FAILED && likely != whole)
			outcome = NOT_FOUND;
	}
	if (outcome != NOT_FOUND)
		return outcome == FOUND;
	return whole->terms ? refuse_pmu(likely) : known_events_refuse(likely->name, whole->error);
}

static bool names_probe(const char *name)
{
	return event_syntax_after(name, "uprobe:") || event_syntax_after(name, "uretprobe:") ||
	       event_syntax_after(name, "kprobe:") || event_syntax_after(name, "kretprobe:");
}

bool event_lookup(struct event_list *list, const struct event_text *text,
		  const struct pmu_list *kinds, struct draft_list *drafts, struct error *error)
{
	const struct lookup lookup = {
		list,
		&list->recording->arena,
		text->name,
		text->terms,
		text->modifiers,
		drafts,
		error,
		kinds,
	};
	const char *address = event_syntax_after(text->name, "mem:");
	struct event_draft draft = { 0 };

	if (!address && !names_probe(text->name))
		return look_up_by_name(&lookup);
	if (address ? !event_breakpoint_parse(lookup.arena, address, &draft, error)
		    : !event_probe_parse(lookup.arena, text->name, &draft, error))
		return false;
	return add(&lookup, draft, NULL, "") == FOUND;
}
