/* What a row measures, and the order that the user has chosen by that. */
#include "analysis/profile/profile.h"
#include "base/statistics.h"

double profile_measure(const struct profile *profile, const struct row *row, enum measure measure)
{
	static const struct row_extras none;
	const struct row_extras *extras = row->extras ? row->extras : &none;
	uint32_t event = row->context->event;
	uint64_t total = profile_event_total(profile, event).period;
	double latency = event < profile->tally.latency_by_event.count
				 ? profile->tally.latency_by_event.items[event]
				 : 0;

	switch (measure) {
	case MEASURE_OVERHEAD:
	case MEASURE_CHILDREN:
		return percent_of(measure == MEASURE_CHILDREN ? row->period : row->self.period,
				  total);
	case MEASURE_SAMPLES:
	case MEASURE_PERIOD:
		return (double)(measure == MEASURE_SAMPLES ? row->self.samples : row->self.period);
	case MEASURE_LATENCY:
	case MEASURE_LATENCY_CHILDREN:
		return latency > 0 ? 100 *
					     (measure == MEASURE_LATENCY ? extras->self.latency
									 : extras->latency) /
					     latency
				   : 0;
	case MEASURE_WEIGHT1:
	case MEASURE_WEIGHT2:
	case MEASURE_WEIGHT3:
		return row->self.samples ? (double)extras->self.costs[measure - MEASURE_WEIGHT1] /
						   (double)row->self.samples
					 : 0;
	default:
		return percent_of(extras->self.by_mode[measure - MEASURE_KERNEL], total);
	}
}

/* With children, the share that orders rows has its callees' in it. */
static int rank_by_measure(const struct profile *profile, const struct row *a, const struct row *b,
			   enum measure measure)
{
	bool takes_callees = profile->settings.children &&
			     !key_list_replaces_default(&profile->settings.sort.fields) &&
			     (measure == MEASURE_OVERHEAD || measure == MEASURE_LATENCY);

	measure += takes_callees;
	return COMPARE(profile_measure(profile, b, measure), profile_measure(profile, a, measure));
}

static int rank_by_column(const struct sort_order *sort, const struct row *a, const struct row *b,
			  size_t column)
{
	union sort_value first = row_value(a, sort, column), second = row_value(b, sort, column);
	size_t mark = sort->keys[column]->names_function ? strlen("[.] ") : 0;

	return mark ? strcmp(first.text + mark, second.text + mark)
		    : sort_key_compare(sort->keys[column], first, second);
}

int profile_rank(const struct profile *profile, const struct row *a, const struct row *b,
		 const size_t *only)
{
	const struct sort_order *sort = &profile->settings.sort;
	int order = 0;

	for (size_t i = 0; !order && i < sort->ranking.count; i++) {
		const struct sort_key *key = sort->ranking.keys[i];
		size_t column =
			key->subject == ABOUT_MEASURE ? SIZE_MAX : sort_order_column(sort, key);

		if (column == SIZE_MAX)
			order = rank_by_measure(profile, a, b, key->measure);
		else if (!only || column == *only)
			order = rank_by_column(sort, a, b, column);
	}
	return order;
}
