#include "views/report/diff_text.h"

#include <math.h>

static void add_sides(struct json *json, const struct comparison *comparison,
		      const struct compared_row *row, double limit)
{
	json_begin_list(json, "sides");
	for (size_t side = 0; side < comparison->side_count; side++) {
		json_begin_object(json, NULL);
		json_add_count(json, "period", row->weights[side].period);
		json_add_count(json, "samples", row->weights[side].samples);
		json_add_real(json, "percent",
			      round(100 * comparison_share(comparison, row, side)) / 100);
		if (side)
			json_add_truth(json, "noise", comparison_ratio_is_noise(row, side));
		json_end_object(json);
	}
	json_end_list(json);
	if (limit >= 0)
		json_add_truth(json, "regression",
			       comparison_is_regression(comparison, row, limit));
}

void diff_json_add(struct json *json, const struct comparison *comparison,
		   const struct diff_layout *layout, double limit)
{
	json_begin_object(json, NULL);
	json_add_text(json, "event", comparison->event);
	json_add_text(json, "unit", comparison->counts_nanoseconds ? "nanoseconds" : "events");
	json_begin_object(json, "total");
	add_sides(json, comparison, &comparison->total, limit);
	json_end_object(json);
	json_begin_list(json, "rows");
	array_for_each (row, &comparison->rows) {
		if (layout->only_baseline && !row->weights[BASELINE].samples)
			continue;
		json_begin_object(json, NULL);
		for (size_t i = 0; i < comparison->sort->count; i++) {
			const struct sort_key *key = comparison->sort->keys[i];

			json_add_text(json, key->name,
				      row->cells[i] + (key->names_function ? strlen("[.] ") : 0));
		}
		add_sides(json, comparison, row, limit);
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}
