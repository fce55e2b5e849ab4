/* What stands between an event's slashes. */
#include "base/spelling.h"
#include "base/text.h"
#include "capture/events/event_draft.h"
#include "capture/events/generic_events.h"
#include "capture/host/pmu.h"

#include <inttypes.h>
#include <strings.h>

enum common_term {
	CONFIG,
	CONFIG1,
	CONFIG2,
	NAME,
	PERIOD,
	FREQ,
	CALL_GRAPH,
	STACK_SIZE,
	MAX_STACK
};

static const char *const common_terms[] = { "config",	  "config1",	"config2",
					    "name",	  "period",	"freq",
					    "call-graph", "stack-size", "max-stack" };

/* perf has these too. */
static const char *const unsupported_terms[] = {
	"time",		"branch_type", "inherit",	  "no-inherit", "nr",	   "overwrite",
	"no-overwrite", "aux-output",  "aux-sample-size", "metric-id",	"config3",
};

struct term_reader {
	struct arena *arena;
	struct event_draft *draft;
	const struct pmu_description *pmu;
	const char *typed; /* all that the user gave */
	struct error *error;
};

static bool read_number(const struct term_reader *reader, struct term term, uint64_t *number)
{
	*number = 1;
	return !term.value || event_syntax_number(term.value, number) ||
	       fail(reader->error, "the term '%s' takes a number, not '%s'", term.name, term.value);
}

static bool read_count(const struct term_reader *reader, struct term term, uint64_t most,
		       uint64_t *count)
{
	return (event_syntax_number(term.value, count) && *count && *count <= most) ||
	       fail(reader->error, "the term '%s' takes a number from 1 to %" PRIu64 ", not '%s'",
		    term.name, most, term.value);
}

static bool store(const struct term_reader *reader, struct term term, struct pmu_format format)
{
	uint64_t number;

	return read_number(reader, term, &number) &&
	       (pmu_format_store(format, number, &reader->draft->attr) ||
		fail(reader->error, "%s is too much for the term '%s', which goes up to %#" PRIx64,
		     term.value, term.name,
		     UINT64_MAX >> (64 - __builtin_popcountll(format.bits))));
}

static bool set_call_graph(const struct term_reader *reader, const char *value)
{
	static const char *const modes[] = { "fp", "dwarf", "lbr", "no" };
	size_t mode = text_index_among(value, modes, COUNT_OF(modes));

	if (mode == COUNT_OF(modes))
		return fail(reader->error,
			    "the term 'call-graph' takes fp, dwarf, lbr or no, not '%s'", value);
	reader->draft->terms.call_graph = modes[mode];
	return true;
}

static bool apply_common(const struct term_reader *reader, enum common_term which, struct term term)
{
	struct event_terms *terms = &reader->draft->terms;

	if (!term.value || !*term.value)
		return fail(reader->error, "the term '%s' needs a value", term.name);
	switch (which) {
	case CONFIG:
	case CONFIG1:
	case CONFIG2:
		return store(reader, term, (struct pmu_format){ which - CONFIG, UINT64_MAX });
	case NAME:
		reader->draft->given_name = term.value;
		return true;
	case PERIOD:
		terms->frequency = 0;
		return read_count(reader, term, INT64_MAX, &terms->period);
	case FREQ:
		terms->period = 0;
		return read_count(reader, term, INT32_MAX, &terms->frequency);
	case CALL_GRAPH:
		return set_call_graph(reader, term.value);
	case STACK_SIZE:
		return read_count(reader, term, UINT32_MAX, &reader->draft->stack_size);
	case MAX_STACK:
		return read_count(reader, term, INT32_MAX, &terms->max_stack);
	}
	return false;
}

static bool refuse(const struct term_reader *reader, const char *name)
{
	struct spelling spelling = { .typed = name };
	struct name_list names = { 0 }, aliases = { 0 };
	struct buffer listed = { 0 };

	if (text_index_among(name, unsupported_terms, COUNT_OF(unsupported_terms)) <
	    COUNT_OF(unsupported_terms))
		return fail(reader->error, "the term '%s' is not supported", name);
	if (reader->pmu) {
		pmu_list_formats(reader->arena, reader->pmu, &names);
		pmu_list_aliases(reader->arena, reader->pmu, &aliases);
	}
	for (size_t i = 0; i < COUNT_OF(common_terms); i++)
		array_push(&names, common_terms[i]);
	array_for_each (known, &names) {
		spelling_offer(&spelling, *known);
		buffer_format(&listed, "%s%s", listed.count ? ", " : "", *known);
	}
	array_for_each (known, &aliases)
		spelling_offer(&spelling, *known);
	if (*spelling.nearest)
		error_set(reader->error, "'%s' has no term '%s'\n  Did you mean '%s'?",
			  reader->draft->name, name, spelling.nearest);
	else
		error_set(reader->error, "'%s' has no term '%s'\n  It has %.*s.",
			  reader->draft->name, name, (int)listed.count, (char *)listed.items);
	array_free(&names);
	array_free(&aliases);
	array_free(&listed);
	return false;
}

/* "cpu_atom/cycles/": the upper half of the config says which kind of core. */
static bool apply_generic(const struct term_reader *reader, const char *name)
{
	struct perf_event_attr *attr = &reader->draft->attr;
	struct event_draft generic = { 0 };

	if (!generic_event_find(reader->arena, name, &generic))
		return false;
	if (generic.attr.type == PERF_TYPE_RAW) {
		attr->config = generic.attr.config;
		return true;
	}
	if (generic.attr.type == PERF_TYPE_SOFTWARE)
		return false;
	attr->type = generic.attr.type;
	attr->config = generic.attr.config;
	if (!text_equals(reader->pmu->name, "cpu"))
		attr->config |= (uint64_t)reader->pmu->type << PERF_PMU_TYPE_SHIFT;
	return true;
}

static bool apply_setting(const struct term_reader *reader, struct term term)
{
	size_t common = text_index_among(term.name, common_terms, COUNT_OF(common_terms));
	struct pmu_format format;

	/* The PMU's come first: some have a "freq" of their own. */
	if (reader->pmu && pmu_find_format(reader->arena, reader->pmu, term.name, &format))
		return store(reader, term, format);
	if (strcasecmp(term.name, "percore") == 0) {
		reader->draft->terms.is_per_core = !term.value || !text_equals(term.value, "0");
		return true;
	}
	if (common < COUNT_OF(common_terms))
		return apply_common(reader, (enum common_term)common, term);
	return (reader->pmu && !term.value && apply_generic(reader, term.name)) ||
	       refuse(reader, term.name);
}

static bool was_typed(const struct term_reader *reader, const char *name)
{
	struct term term;

	for (const char *rest = reader->typed; event_syntax_next_term(reader->arena, &rest, &term);)
		if (strcasecmp(term.name, name) == 0)
			return true;
	return false;
}

static bool apply_alias(const struct term_reader *reader, const struct pmu_alias *alias)
{
	struct term term;

	reader->draft->terms.unit = alias->unit ? text_printable(reader->arena, alias->unit) : NULL;
	reader->draft->terms.scale = alias->scale;
	for (const char *rest = alias->terms;
	     event_syntax_next_term(reader->arena, &rest, &term);) {
		bool is_parameter = term.value && text_equals(term.value, "?");

		if (is_parameter && !was_typed(reader, term.name))
			return fail(reader->error,
				    "the event '%s' needs a value for '%s'\n  Write %s/%s,%s=N/.",
				    alias->name, term.name, reader->pmu->name, alias->name,
				    term.name);
		if (!is_parameter && !apply_setting(reader, term))
			return false;
	}
	return true;
}

/* NAME, or event=NAME. */
static bool find_alias(const struct term_reader *reader, struct term term, struct pmu_alias *alias)
{
	return reader->pmu && (!term.value || strcasecmp(term.name, "event") == 0) &&
	       pmu_find_alias(reader->arena, reader->pmu, term.value ? term.value : term.name,
			      alias);
}

static bool settle_stack_size(const struct term_reader *reader)
{
	struct event_draft *draft = reader->draft;

	if (!draft->stack_size)
		return true;
	if (draft->terms.call_graph && !text_equals(draft->terms.call_graph, "dwarf"))
		return fail(reader->error, "the term 'stack-size' goes only with call-graph=dwarf");
	draft->terms.call_graph = arena_format(reader->arena, "dwarf,%" PRIu64, draft->stack_size);
	return true;
}

bool event_terms_apply(struct arena *arena, struct event_draft *draft,
		       const struct pmu_description *pmu, const char *terms, struct error *error)
{
	const struct term_reader reader = { arena, draft, pmu, terms, error };
	const char *first_alias = NULL;
	struct pmu_alias alias;
	struct term term;

	/* An alias goes first wherever it stands, so that the other terms override it. */
	for (const char *rest = terms; event_syntax_next_term(arena, &rest, &term);) {
		if (!find_alias(&reader, term, &alias))
			continue;
		if (first_alias)
			return fail(error,
				    "'%s' and '%s' are two events, so they need a '%s/' each",
				    first_alias, alias.name, pmu->name);
		first_alias = alias.name;
		if (!apply_alias(&reader, &alias))
			return false;
	}
	for (const char *rest = terms; event_syntax_next_term(arena, &rest, &term);)
		if (!find_alias(&reader, term, &alias) && !apply_setting(&reader, term))
			return false;
	return settle_stack_size(&reader);
}
