#include "analysis/profile/comparison.h"

#include "analysis/profile/frame_names.h"
#include "base/text.h"

#include <math.h>

/* In standard deviations, what chance exceeds one time in twenty. */
#define NOISE_LIMIT 1.96

static void add_row(struct comparison *comparison, const struct row *row, enum side side,
		    const struct sort_order *sort)
{
	struct compared_row added = { 0 };
	struct arena arena = { 0 };

	for (size_t i = 0; i < sort->count; i++) {
		const char *text = row_value(row, sort, i).text;

		added.cells[i] = intern_text(
			&comparison->texts,
			sort->keys[i]->names_function ? lasting_name(&arena, text) : text);
	}

	uint32_t index = intern(&comparison->keys, added.cells, sort->count * sizeof *added.cells);

	if (index == comparison->rows.count)
		array_push(&comparison->rows, added);
	weight_add(&comparison->rows.items[index].weights[side], row->self);
	arena_free(&arena);
}

static bool is_only_in(const struct compared_row *row, enum side side)
{
	return row->weights[side].samples && !row->weights[!side].samples;
}

/* A new build may have another file name. A function that is left over once on each side is the
 * same one. */
static void match_by_symbol(struct comparison *comparison, size_t column)
{
	enum { SEVERAL = MAP_ABSENT - 1 };
	struct compared_row *rows = comparison->rows.items;
	struct map left_over = { 0 };
	size_t kept = 0;

	for (uint32_t i = 0; i < comparison->rows.count; i++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			if (is_only_in(&rows[i], side) && !strstr(rows[i].cells[column], "] 0x")) {
				uint32_t *only = map_slot(&left_over,
							  (uintptr_t)rows[i].cells[column], side);

				*only = *only == MAP_ABSENT ? i : SEVERAL;
			}
	for (uint32_t i = 0; i < comparison->rows.count; i++) {
		uint32_t base = map_get(&left_over, (uintptr_t)rows[i].cells[column], SIDE_BASE);
		uint32_t later = map_get(&left_over, (uintptr_t)rows[i].cells[column], SIDE_NEW);

		/* The base's rows come first. */
		if (base == i && later < SEVERAL)
			rows[later].weights[SIDE_BASE] = rows[i].weights[SIDE_BASE];
		else
			rows[kept++] = rows[i];
	}
	comparison->rows.count = kept;
	map_free(&left_over);
}

void comparison_build(struct comparison *comparison,
		      const struct event_profile *const tables[SIDE_COUNT],
		      const struct sort_order *sort)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		comparison->totals[side] = tables[side]->total;
		for (size_t i = 0; i < tables[side]->row_count; i++)
			add_row(comparison, &tables[side]->rows[i], side, sort);
	}
	for (size_t i = 0; i < sort->count; i++)
		if (sort->keys[i]->names_function)
			match_by_symbol(comparison, i);
}

bool comparison_share_is_noise(const struct comparison *comparison, const struct compared_row *row)
{
	double before = (double)comparison->totals[SIDE_BASE].samples,
	       after = (double)comparison->totals[SIDE_NEW].samples;
	double pooled = (comparison_share(comparison, row, SIDE_BASE) * before +
			 comparison_share(comparison, row, SIDE_NEW) * after) /
			(before + after) / 100;
	double change = (comparison_share(comparison, row, SIDE_NEW) -
			 comparison_share(comparison, row, SIDE_BASE)) /
			100;

	return fabs(change) <=
	       NOISE_LIMIT * sqrt(fabs(pooled * (1 - pooled)) * (1 / before + 1 / after));
}

bool comparison_ratio_is_noise(const struct compared_row *row)
{
	const struct weight *before = &row->weights[SIDE_BASE], *after = &row->weights[SIDE_NEW];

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
