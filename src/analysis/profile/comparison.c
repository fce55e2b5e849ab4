#include "analysis/profile/comparison.h"

#include "base/text.h"

#include <math.h>

/* In standard deviations, what chance exceeds one time in twenty. */
#define NOISE_LIMIT 1.96

static void add_row(struct comparison *comparison, const struct row *row, size_t side,
		    const struct sort_order *sort)
{
	struct compared_row added = { 0 };

	for (size_t i = 0; i < sort->count; i++)
		added.cells[i] = intern_text(&comparison->texts, row_value(row, sort, i).text);

	uint32_t index = intern(&comparison->keys, added.cells, sort->count * sizeof *added.cells);

	if (index == comparison->rows.count)
		array_push(&comparison->rows, added);
	weight_add(&comparison->rows.items[index].weights[side], row->self);
}

/* A new build may have another file name. A function that is left over once in the baseline and
 * once on that side is the same one. */
static void match_by_symbol(struct comparison *comparison, size_t column, size_t side)
{
	enum { SEVERAL = MAP_ABSENT - 1 };
	struct compared_row *rows = comparison->rows.items;
	struct map left_over = { 0 };

	for (uint32_t i = 0; i < comparison->rows.count; i++) {
		bool is_later = rows[i].weights[side].samples;

		if (is_later != !!rows[i].weights[BASELINE].samples &&
		    !strstr(rows[i].cells[column], "] 0x")) {
			uint32_t *only =
				map_slot(&left_over, (uintptr_t)rows[i].cells[column], is_later);

			*only = *only == MAP_ABSENT ? i : SEVERAL;
		}
	}
	for (uint32_t i = 0; i < comparison->rows.count; i++) {
		uint32_t later = map_get(&left_over, (uintptr_t)rows[i].cells[column], true);

		if (map_get(&left_over, (uintptr_t)rows[i].cells[column], false) != i ||
		    later >= SEVERAL)
			continue;
		rows[i].weights[side] = rows[later].weights[side];
		rows[later].weights[side] = (struct weight){ 0 };
		memcpy(rows[i].cells, rows[later].cells, sizeof rows[i].cells);
	}
	map_free(&left_over);
}

void comparison_build(struct comparison *comparison, const struct event_profile *const *tables,
		      size_t count, const struct sort_order *sort)
{
	static const struct compared_row empty;
	size_t kept = 0;

	comparison->side_count = count;
	for (size_t side = 0; side < count; side++) {
		comparison->totals[side] = tables[side]->total;
		for (size_t i = 0; i < tables[side]->row_count; i++)
			add_row(comparison, &tables[side]->rows[i], side, sort);
	}
	for (size_t i = 0; i < sort->count; i++)
		for (size_t side = 1; sort->keys[i]->names_function && side < count; side++)
			match_by_symbol(comparison, i, side);
	array_for_each (row, &comparison->rows)
		if (memcmp(row->weights, empty.weights, sizeof empty.weights) != 0)
			comparison->rows.items[kept++] = *row;
	comparison->rows.count = kept;
}

bool comparison_share_is_noise(const struct comparison *comparison, const struct compared_row *row,
			       size_t side)
{
	double before = (double)comparison->totals[BASELINE].samples,
	       after = (double)comparison->totals[side].samples;
	double pooled = (comparison_share(comparison, row, BASELINE) * before +
			 comparison_share(comparison, row, side) * after) /
			(before + after) / 100;
	double change = (comparison_share(comparison, row, side) -
			 comparison_share(comparison, row, BASELINE)) /
			100;

	return fabs(change) <=
	       NOISE_LIMIT * sqrt(fabs(pooled * (1 - pooled)) * (1 / before + 1 / after));
}

bool comparison_ratio_is_noise(const struct compared_row *row, size_t side)
{
	const struct weight *before = &row->weights[BASELINE], *after = &row->weights[side];

	if (!before->period || !after->period)
		return (double)(before->samples + after->samples) <= NOISE_LIMIT * NOISE_LIMIT;
	return fabs(log((double)after->period / (double)before->period)) <=
	       NOISE_LIMIT * sqrt(1 / (double)before->samples + 1 / (double)after->samples);
}

void comparison_free(struct comparison *comparison)
{
	array_free(&comparison->rows);
	interner_free(&comparison->texts);
	interner_free(&comparison->keys);
}
