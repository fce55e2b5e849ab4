#include "analysis/stat/stat_totals.h"

#include <math.h>

/* Each row is scaled before the rows are added, since each has taken its own turns. */
static void add_rows(const struct stat_totals *totals, struct stat_cell *cell,
		     const struct count_table *table, size_t event, size_t first, size_t end)
{
	double value = 0, enabled = 0, running = 0;

	for (size_t row = first; row < end; row++) {
		const struct count *count = &count_table_row(table, row)[event];

		if (count->state > cell->state)
			cell->state = count->state;
		value += totals->is_unscaled ? (double)count->value : count_scaled(count);
		enabled += (double)count->enabled;
		running += (double)count->running;
	}
	if (running > 0 || value > 0)
		series_add(&cell->value, value);
	series_add(&cell->enabled, enabled);
	series_add(&cell->running, running);
}

void stat_totals_add_run(struct stat_totals *totals, const struct count_table *table,
			 uint64_t elapsed_ns)
{
	const struct count_owner all = { .pid = -1, .tid = -1, .cpu = -1 };
	size_t rows = totals->keeps_rows ? table->owners.count : 1;

	for (size_t row = totals->owners.count; row < rows; row++) {
		array_push(&totals->owners, totals->keeps_rows ? table->owners.items[row] : all);
		for (size_t event = 0; event < totals->event_count; event++)
			array_push(&totals->cells,
				   (struct stat_cell){ .state = table->owners.count
									? COUNT_ELSEWHERE
									: COUNT_OPENED });
	}
	for (size_t row = 0; row < rows; row++)
		for (size_t event = 0; event < totals->event_count; event++)
			add_rows(totals, &totals->cells.items[row * totals->event_count + event],
				 table, event, row,
				 totals->keeps_rows ? row + 1 : table->owners.count);
	series_add(&totals->elapsed, (double)elapsed_ns);
}

void stat_totals_clear(struct stat_totals *totals)
{
	array_free(&totals->owners);
	array_free(&totals->cells);
	totals->elapsed = (struct series){ 0 };
}

double stat_cell_share(const struct stat_cell *cell)
{
	return cell->running.mean < cell->enabled.mean
		       ? 100 * cell->running.mean / cell->enabled.mean
		       : 100;
}

bool stat_event_is_clock(const struct stat_event *event)
{
	return attr_is_clock(event->attr);
}

double stat_event_scale(const struct stat_event *event)
{
	if (stat_event_is_clock(event))
		return 1e-6;
	return event->scale > 0 ? event->scale : 1;
}

const char *stat_event_unit(const struct stat_event *event)
{
	if (stat_event_is_clock(event))
		return "msec";
	return event->unit ? event->unit : "";
}
