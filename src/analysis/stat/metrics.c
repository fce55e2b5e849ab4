#include "analysis/stat/metrics.h"

#include "base/spelling.h"
#include "base/text.h"

#include <math.h>

#define DURATION "duration_time"

enum { LONGEST_CHAIN = 32 }; /* of metrics that are made of others */

/* Of a name in a formula. With neither, it is the time that has passed. */
struct meaning {
	struct metric *metric;
	struct event_range events;
};

struct binder {
	struct metrics *metrics;
	const struct metric_host *host;
	struct metric *metric;
	unsigned depth;
	struct error *error;
};

static struct metric *prepare(struct binder binder, const struct metric_definition *definition);

static bool bind_name(const struct binder *binder, struct formula *formula)
{
	const struct metric_definition *other =
		metric_table_find(binder->metrics->table, formula->name);
	struct meaning meaning = { 0 };
	size_t *shown_with = &binder->metric->shown_with;

	if (other && other != binder->metric->definition && formula->kind == FORMULA_NAME) {
		if (!(meaning.metric = prepare(*binder, other)))
			return false;
	} else if (!text_equals(formula->name, DURATION) &&
		   !binder->host->count_event(binder->host->context, formula->name, &meaning.events,
					      binder->error)) {
		return false;
	}
	if (*shown_with == SIZE_MAX && (meaning.metric || meaning.events.count))
		*shown_with = meaning.metric ? meaning.metric->shown_with : meaning.events.first;
	formula->meaning = arena_copy(&binder->metrics->arena, &meaning, sizeof meaning);
	return true;
}

static double not_known_yet(void *context, const struct formula *named)
{
	(void)context;
	(void)named;
	return NAN;
}

/* A branch that this machine never takes may name events that it does not have. */
static bool bind(const struct binder *binder, struct formula *formula)
{
	struct formula **operands = formula->operands;
	double value;

	if (formula->kind == FORMULA_NAME || formula->kind == FORMULA_SOURCE_COUNT)
		return bind_name(binder, formula);
	if (formula->name) {
		bool is_known =
			binder->host->answer(binder->host->context, formula, &value, binder->error);

		*formula = (struct formula){ FORMULA_NUMBER, .number = is_known ? value : 0 };
		return is_known;
	}
	if (formula->kind == FORMULA_NUMBER)
		return true;
	if (formula->kind != FORMULA_IF)
		return bind(binder, operands[0]) && bind(binder, operands[1]);
	if (!bind(binder, operands[1]))
		return false;
	value = formula_evaluate(operands[1], not_known_yet, NULL);
	if (isnan(value))
		return bind(binder, operands[0]) && bind(binder, operands[2]);
	*formula = *operands[value == 0 ? 2 : 0];
	return bind(binder, formula);
}

static struct metric *add_metric(struct metrics *metrics,
				 const struct metric_definition *definition)
{
	char *unit;
	double scale = strtod(definition->scale_unit, &unit);
	const struct metric metric = {
		definition,
		.unit = arena_format(&metrics->arena, "%s%s%s", unit, *unit ? "  " : "",
				     definition->name),
		.scale = unit == definition->scale_unit ? 1 : scale,
		.shown_with = SIZE_MAX,
	};

	array_push(&metrics->all, arena_copy(&metrics->arena, &metric, sizeof metric));
	return *array_last(&metrics->all);
}

static struct metric *prepare(struct binder binder, const struct metric_definition *definition)
{
	struct metric *known = NULL;
	struct error cause;

	array_for_each (metric, &binder.metrics->all)
		known = (*metric)->definition == definition ? *metric : known;
	if (known && known->formula)
		return known;
	if (known || binder.depth++ == LONGEST_CHAIN) {
		error_set(binder.error, "'%s' is made of itself, or of too long a chain of others",
			  definition->name);
		return NULL;
	}
	binder.metric = add_metric(binder.metrics, definition);

	struct formula *formula =
		formula_parse(&binder.metrics->arena, definition->formula, &cause);

	if (!formula)
		error_set(binder.error, "the formula of '%s' cannot be read: %.200s",
			  definition->name, cause.message);
	else if (bind(&binder, formula))
		binder.metric->formula = formula;
	return binder.metric->formula ? binder.metric : NULL;
}

static bool show(struct metrics *metrics, const struct metric_definition *definition,
		 const struct metric_host *host, struct error *error)
{
	struct error cause;
	struct event_range duration;
	struct metric *metric =
		prepare((struct binder){ metrics, host, .error = &cause }, definition);

	if (!metric)
		return fail(error, "cannot measure '%s': %.800s", definition->name, cause.message);
	metric->is_shown = true;
	if (metric->shown_with != SIZE_MAX)
		return true;
	if (!host->count_event(host->context, DURATION, &duration, error))
		return false;
	metric->shown_with = duration.first;
	return true;
}

bool metrics_choose(struct metrics *metrics, const char *name, const struct metric_host *host,
		    struct error *error)
{
	const struct metric_definition *named = metric_table_find(metrics->table, name);
	struct spelling spelling = { .typed = name };
	bool is_group = false;

	if (named)
		return show(metrics, named, host, error);
	array_for_each (definition, &metrics->table->metrics) {
		spelling_offer(&spelling, definition->name);
		if (!metric_is_in_group(definition, name))
			continue;
		if (!show(metrics, definition, host, error))
			return false;
		is_group = true;
	}
	if (!is_group && *spelling.nearest)
		return fail(error, "there is no metric '%s'\n  Did you mean '%s'?", name,
			    spelling.nearest);
	return is_group ||
	       fail(error,
		    "there is no metric or group '%s'\n"
		    "  See plumb list metric. --metrics-dir adds a folder of perf's JSON files.",
		    name);
}

static size_t start_of_cgroup(const struct metrics *metrics, size_t event)
{
	return metrics->events_per_cgroup ? event - event % metrics->events_per_cgroup : 0;
}

bool metric_is_shown_with(const struct metrics *metrics, const struct metric *metric, size_t event)
{
	return metric->is_shown && metric->shown_with == event - start_of_cgroup(metrics, event);
}

struct evaluation {
	const struct stat_totals *totals;
	size_t row, first_event;
	uint64_t number;
};

/* In a formula, a clock is in nanoseconds, and other times are in seconds. */
static double scale_in_formula(const struct stat_event *event)
{
	if (stat_event_is_clock(event))
		return 1;
	return text_equals(stat_event_unit(event), "ns") ? 1e-9 : stat_event_scale(event);
}

static double value_of_name(void *context, const struct formula *named);

static double value_of_metric(struct evaluation *evaluation, struct metric *metric)
{
	if (metric->evaluation != evaluation->number)
		metric->value = formula_evaluate(metric->formula, value_of_name, evaluation);
	metric->evaluation = evaluation->number;
	return metric->value;
}

static double value_of_name(void *context, const struct formula *named)
{
	struct evaluation *evaluation = context;
	const struct stat_totals *totals = evaluation->totals;
	const struct meaning *meaning = named->meaning;
	double sum = 0, sources = 0;

	if (meaning->metric)
		return value_of_metric(evaluation, meaning->metric);
	if (!meaning->events.count)
		return totals->elapsed.mean / 1e9;
	for (size_t i = 0; i < meaning->events.count; i++) {
		size_t event = evaluation->first_event + meaning->events.first + i;
		const struct series *value =
			&stat_totals_cell(totals, evaluation->row, event)->value;

		sum += value->mean * scale_in_formula(&totals->events[event]);
		sources += value->count > 0;
	}
	return named->kind == FORMULA_SOURCE_COUNT ? sources : sources > 0 ? sum : NAN;
}

double metric_value(struct metrics *metrics, struct metric *metric,
		    const struct stat_totals *totals, size_t row, size_t event)
{
	struct evaluation evaluation = { totals, row, start_of_cgroup(metrics, event),
					 ++metrics->evaluations };

	return metric->scale * value_of_metric(&evaluation, metric);
}

void metrics_free(struct metrics *metrics)
{
	array_free(&metrics->all);
	arena_free(&metrics->arena);
}
