#include "analysis/stat/stat_totals.h"

#include "base/text.h"

#include <stdio.h>

struct sum {
	double value, enabled, running;
	unsigned counters;
};

static const char *label_of_cpu(const struct stat_totals *totals, int cpu)
{
	return cpu >= 0 && (size_t)cpu < totals->cpu_labels.count ? totals->cpu_labels.items[cpu]
								  : "?";
}

/* Threads keep their places in the table, and two of them can have one name and id. */
static size_t row_for(struct stat_totals *totals, const struct count_table *table, size_t index)
{
	const struct count_owner *owner = &table->owners.items[index];
	char label[sizeof owner->name + 32] = "";

	if (totals->grouping == STAT_BY_THREAD)
		snprintf(label, sizeof label, "%s-%d", owner->name, owner->tid);
	else if (totals->grouping == STAT_BY_CPU)
		snprintf(label, sizeof label, "CPU%d", owner->cpu);
	else if (totals->grouping != STAT_ONE_ROW)
		snprintf(label, sizeof label, "%s", label_of_cpu(totals, owner->cpu));

	size_t number = intern(&totals->labels, label, strlen(label));
	size_t row = totals->grouping == STAT_BY_THREAD ? index : number;

	if (row == totals->rows.count)
		array_push(&totals->rows,
			   (struct stat_row){
				   text_printable(&totals->labels.arena,
						  totals->labels.values.items[number].bytes),
				   owner->cpu });
	array_grow_zeroed(&totals->cells, totals->rows.count * totals->event_count);
	return row;
}

/* Each count is scaled before they are added, since each has taken its own turns. */
static void add_count(const struct stat_totals *totals, const struct count *count,
		      struct stat_cell *cell, struct sum *sum)
{
	if (count->state > cell->state)
		cell->state = count->state;
	sum->value += totals->is_unscaled ? (double)count->value : count_scaled(count);
	sum->enabled += (double)count->enabled;
	sum->running += (double)count->running;
	sum->counters += count->state != COUNT_ELSEWHERE;
}

static void add_row(struct stat_totals *totals, const struct count_table *table, size_t index,
		    struct sum *sums)
{
	size_t first = row_for(totals, table, index) * totals->event_count;
	const char *core = label_of_cpu(totals, table->owners.items[index].cpu);

	for (size_t event = 0, column = 0; event < totals->event_count; event++) {
		bool takes_core =
			totals->events[event].is_per_core && totals->grouping == STAT_BY_CPU;

		column = totals->events[event].joins_previous ? column : event;
		for (size_t other = takes_core ? 0 : index;
		     other < (takes_core ? table->owners.count : index + 1); other++)
			if (text_equals(core, label_of_cpu(totals, table->owners.items[other].cpu)))
				add_count(totals, &count_table_row(table, other)[event],
					  &totals->cells.items[first + column],
					  &sums[first + column]);
	}
}

void stat_totals_add_run(struct stat_totals *totals, const struct count_table *table,
			 uint64_t elapsed_ns)
{
	struct sum *sums = allocate_zeroed(
		(totals->rows.count + table->owners.count + 1) * totals->event_count + 1,
		sizeof *sums);

	for (size_t index = 0; index < table->owners.count; index++)
		add_row(totals, table, index, sums);
	if (!totals->rows.count && totals->grouping == STAT_ONE_ROW) {
		array_push(&totals->rows, (struct stat_row){ "", -1 });
		while (totals->cells.count < totals->event_count)
			array_push(&totals->cells, (struct stat_cell){ .state = COUNT_OPENED });
	}
	for (size_t i = 0; i < totals->cells.count; i++) {
		struct stat_cell *cell = &totals->cells.items[i];

		if (sums[i].running > 0 || sums[i].value > 0)
			series_add(&cell->value, sums[i].value);
		series_add(&cell->enabled, sums[i].enabled);
		series_add(&cell->running, sums[i].running);
		cell->counters = sums[i].counters;
	}
	series_add(&totals->elapsed, (double)elapsed_ns);
	array_push(&totals->elapsed_by_run, (double)elapsed_ns);
	free(sums);
}

void stat_totals_clear(struct stat_totals *totals)
{
	array_free(&totals->rows);
	array_free(&totals->cells);
	array_free(&totals->elapsed_by_run);
	interner_free(&totals->labels);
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
