#include "analysis/profile/comparison.h"

#include "base/text.h"

#include <math.h>

/* In standard deviations, what chance exceeds one time in twenty. */
#define NOISE_LIMIT 1.96

/* Its callees' samples are not counted, but they are about as heavy as any. */
static struct weight weight_of(const struct row *row, struct weight total)
{
	uint64_t callees = row->period - row->self.period;

	return (struct weight){
		row->period, row->self.samples + (uint64_t)ceil(percent_of(callees, total.period) /
								100 * (double)total.samples)
	};
}

static void add_row(struct comparison *comparison, const struct row *row, size_t side,
		    const struct sort_order *sort)
{
	struct compared_row added = { 0 };

	for (size_t i = 0; i < sort->count; i++)
		added.cells[i] = intern_text(&comparison->texts, row_value(row, sort, i).text);

	uint32_t index = intern(&comparison->keys, added.cells, sort->count * sizeof *added.cells);

	if (index == comparison->rows.count)
		array_push(&comparison->rows, added);
	weight_add(&comparison->rows.items[index].weights[side],
		   weight_of(row, comparison->total.weights[side]));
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
		      size_t count)
{
	const struct sort_order *sort = comparison->sort;
	static const struct compared_row empty;
	size_t kept = 0;

	comparison->side_count = count;
	for (size_t side = 0; side < count; side++) {
		comparison->total.weights[side] = tables[side]->total;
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

/* Student's t that chance exceeds one time in twenty. */
static double limit_for(size_t degrees_of_freedom)
{
	static const double limits[MOST_COMPARED - 1] = { 0,	12.71, 4.30, 3.18, 2.78,
							  2.57, 2.45,  2.36, 2.31, 2.26,
							  2.23, 2.20,  2.18, 2.16, 2.14 };

	return limits[degrees_of_freedom];
}

static void pool_row(struct compared_row *row, const size_t runs[2])
{
	const size_t degrees = runs[0] + runs[1] - 2;
	struct series periods[2] = { 0 };
	uint64_t samples[2] = { 0 };

	for (size_t run = 0; run < runs[0] + runs[1]; run++) {
		series_add(&periods[run >= runs[0]], (double)row->weights[run].period);
		samples[run >= runs[0]] += row->weights[run].samples;
	}
	for (size_t side = 0; side < 2; side++)
		row->weights[side] = (struct weight){ (uint64_t)fmin(periods[side].mean, 0x1p63),
						      samples[side] };

	double variance = (periods[0].squared_deviations + periods[1].squared_deviations) /
			  (double)size_max(degrees, 1);

	row->variation =
		limit_for(degrees) * sqrt(variance / (double)runs[0] + variance / (double)runs[1]);
}

void comparison_pool(struct comparison *comparison, size_t first_later)
{
	comparison->runs[0] = first_later;
	comparison->runs[1] = comparison->side_count - first_later;
	comparison->side_count = 2;
	pool_row(&comparison->total, comparison->runs);
	array_for_each (row, &comparison->rows)
		pool_row(row, comparison->runs);
}

bool comparison_share_is_noise(const struct comparison *comparison, const struct compared_row *row,
			       size_t side)
{
	double before = (double)comparison->total.weights[BASELINE].samples,
	       after = (double)comparison->total.weights[side].samples;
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

	if (fabs(comparison_growth(row, side)) < row->variation)
		return true;
	if (!before->period || !after->period)
		return (double)(before->samples + after->samples) <= NOISE_LIMIT * NOISE_LIMIT;
	return fabs(log((double)after->period / (double)before->period)) <=
	       NOISE_LIMIT * sqrt(1 / (double)before->samples + 1 / (double)after->samples);
}

bool comparison_is_regression(const struct comparison *comparison, const struct compared_row *row,
			      double percent)
{
	return comparison_growth(row, 1) >
		       (double)comparison->total.weights[BASELINE].period * percent / 100 &&
	       !comparison_ratio_is_noise(row, 1);
}

void comparison_free(struct comparison *comparison)
{
	array_free(&comparison->rows);
	interner_free(&comparison->texts);
	interner_free(&comparison->keys);
}
