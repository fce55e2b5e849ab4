#include "analysis/profile/tables.h"

struct chain_order {
	const struct profile *profile;
	uint32_t leading_event;
};

static uint64_t period_in(const struct row *row, uint32_t event)
{
	while (row && row->context->event != event)
		row = row->next_in_group;
	return row ? row->period : 0;
}

/* By the share in the leading event, then in the first, the second, and so on. */
static int compare_chains(const void *left, const void *right, void *context)
{
	const struct chain_order *order = context;
	const struct row *first_a = *(struct row *const *)left,
			 *first_b = *(struct row *const *)right;
	const struct row *a = first_a, *b = first_b;
	int rank = a->context->event == b->context->event ? profile_rank(order->profile, a, b, NULL)
							  : 0;

	if (!rank)
		rank = COMPARE(period_in(b, order->leading_event),
			       period_in(a, order->leading_event));
	if (rank)
		return rank;
	for (; a && b; a = a->next_in_group, b = b->next_in_group) {
		if (a->context->event != b->context->event)
			return COMPARE(a->context->event, b->context->event);
		if (a->period != b->period)
			return COMPARE(b->period, a->period);
	}
	return a != b ? COMPARE(!a, !b) : COMPARE(first_a, first_b);
}

/* Chains the rows that differ only in their event, and leaves the table the first of each. */
static void merge_rows(struct profile *profile, struct event_profile *table)
{
	ARRAY(struct row *) firsts = { 0 }, lasts = { 0 };
	struct map chain_by_key = { 0 };

	array_reserve(&lasts, table->row_count);
	for (struct row *row = table->rows; row < table->rows + table->row_count; row++) {
		struct sample_context shared;

		sample_context_copy(&shared, row->context);
		shared.event = table->events.first;

		uint32_t chain =
			map_number(&chain_by_key, tally_number_context(&profile->tally, &shared),
				   row->place_id, firsts.count);

		if (chain == firsts.count) {
			array_push(&firsts, row);
			array_push(&lasts, row);
		} else {
			lasts.items[chain]->next_in_group = row;
			lasts.items[chain] = row;
		}
	}

	uint64_t member = profile->settings.leading_member;
	struct chain_order order = {
		profile, table->events.first + (member < table->events.count ? (uint32_t)member : 0)
	};

	qsort_r(array_reserve(&firsts, 1), firsts.count, sizeof *firsts.items, compare_chains,
		&order);
	/* With room for all rows, those of earlier tables do not move. */
	table->rows = array_reserve(&profile->group_rows, profile->rows.count) +
		      profile->group_rows.count;
	table->row_count = firsts.count;
	array_for_each (first, &firsts)
		array_push(&profile->group_rows, **first);
	array_free(&firsts);
	array_free(&lasts);
	map_free(&chain_by_key);
}

static bool has_groups(const struct recording *recording)
{
	array_for_each (event, &recording->events)
		if ((*event)->group)
			return true;
	return false;
}

static struct event_profile table_from(const struct recording *recording, uint32_t first,
				       enum grouping grouping)
{
	const struct event_group *group = recording->events.items[first]->group;

	if (grouping != GROUPS_NONE && group)
		return (struct event_profile){ .events = *group, .is_recorded_group = true };
	if (grouping == GROUPS_OR_ALL_AS_ONE)
		return (struct event_profile){ .events.count = (uint32_t)recording->events.count };
	return (struct event_profile){ .events = { .first = first, .count = 1 } };
}

void tables_build(struct profile *profile, const struct recording *recording)
{
	enum grouping grouping = profile->settings.grouping;
	struct row *next = profile->rows.items, *end = next + profile->rows.count;

	if (grouping == GROUPS_OR_ALL_AS_ONE && has_groups(recording))
		grouping = GROUPS_AS_RECORDED;
	for (uint32_t index = 0; index < recording->events.count;) {
		struct event_profile table = table_from(recording, index, grouping);

		for (; index < table.events.first + table.events.count; index++)
			weight_add(&table.total, profile_event_total(profile, index));
		for (table.rows = next; next < end && next->context->event < index; next++)
			table.row_count++;
		if (table.events.count > 1)
			merge_rows(profile, &table);
		if (table.total.samples)
			array_push(&profile->events, table);
	}
}
