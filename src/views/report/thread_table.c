#include "views/report/thread_table.h"

#include <inttypes.h>

struct column {
	const struct event *event;
	int width;
};

struct table {
	const struct thread_totals *totals;
	ARRAY(struct column) columns;
	int id_width;
};

static int by_id(const void *left, const void *right)
{
	const struct counted_thread *a = left, *b = right;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
}

static void widen(int *width, int needed)
{
	if (needed > *width)
		*width = needed;
}

static void add_column(struct table *table, const struct event *event)
{
	struct column column = { event, (int)strlen(event->name) };

	array_for_each (thread, &table->totals->threads)
		widen(&column.width,
		      snprintf(NULL, 0, "%" PRIu64,
			       thread_totals_get(table->totals, *thread, event).value));
	array_push(&table->columns, column);
}

static bool is_estimated(const struct table *table, struct counted_thread thread)
{
	array_for_each (column, &table->columns)
		if (thread_totals_get(table->totals, thread, column->event).is_estimate)
			return true;
	return false;
}

static void print_row(FILE *out, const struct table *table, struct counted_thread thread)
{
	fprintf(out, "  %*d  %*d", table->id_width, thread.pid, table->id_width, thread.tid);
	array_for_each (column, &table->columns)
		fprintf(out, "  %*" PRIu64, column->width,
			thread_totals_get(table->totals, thread, column->event).value);
	fputs(table->totals->has_records && is_estimated(table, thread) ? "  (estimate)\n" : "\n",
	      out);
}

static void print_table(FILE *out, const struct table *table)
{
	array_for_each (column, &table->columns)
		fprintf(out, "  %*s", column->width, column->event->name);
	fputc('\n', out);
	array_for_each (thread, &table->totals->threads)
		print_row(out, table, *thread);
}

static void print_list(FILE *out, const struct table *table)
{
	int width = (int)strlen("Count");

	array_for_each (column, &table->columns)
		widen(&width, column->width);
	fprintf(out, "  %*s  Raw  %*s\n", width, "Name", width, "Count");
	array_for_each (thread, &table->totals->threads)
		array_for_each (column, &table->columns)
			fprintf(out, "  %*d  %*d  %*s  %3" PRIu32 "  %*" PRIu64 "%s\n",
				table->id_width, thread->pid, table->id_width, thread->tid, width,
				column->event->name, column->event->index, width,
				thread_totals_get(table->totals, *thread, column->event).value,
				table->totals->has_records && is_estimated(table, *thread)
					? "  (estimate)"
					: "");
}

void thread_table_print(FILE *out, struct thread_totals *totals, const struct recording *recording,
			bool as_list)
{
	struct table table = { .totals = totals, .id_width = (int)strlen("PID") };
	size_t estimated = 0;

	array_sort(&totals->threads, by_id);
	array_for_each (event, &recording->events)
		if (!attr_is_software(&(*event)->attr, PERF_COUNT_SW_DUMMY))
			add_column(&table, *event);
	array_for_each (thread, &totals->threads) {
		widen(&table.id_width, snprintf(NULL, 0, "%d", thread->pid));
		widen(&table.id_width, snprintf(NULL, 0, "%d", thread->tid));
		estimated += is_estimated(&table, *thread);
	}
	if (estimated)
		fprintf(out,
			"# The recording has no counts for %zu of %zu threads. The sum of a thread's sample periods\n"
			"# stands in as an estimate. For true counts, use plumb record --stat.\n#\n",
			estimated, totals->threads.count);
	fprintf(out, "# %*s  %*s", table.id_width, "PID", table.id_width, "TID");
	(as_list ? print_list : print_table)(out, &table);
	array_free(&table.columns);
}
