#include "views/syscall/syscall_summary.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "views/syscall/syscall_arguments.h"

#include <inttypes.h>

enum { NAME_WIDTH = 15 };

static void add_title(struct buffer *out, const struct syscall_totals *totals,
		      const struct calling_thread *thread)
{
	buffer_format(
		out,
		" %s (%d), %" PRIu64 " events, %.1f%%\n\n"
		"   syscall            calls  errors  total       min       avg       max       stddev\n"
		"                                     (msec)    (msec)    (msec)    (msec)        (%%)\n"
		"   --------------- --------  ------ -------- --------- --------- ---------     ------\n",
		thread->comm, thread->tid, thread->events,
		percent_of(thread->events, totals->events));
}

/* As in perf, the deviation is that of the mean, as a share of it. */
static void add_row(struct buffer *out, const struct syscall_total *row)
{
	const double ms = NS_PER_MS;
	size_t end_of_name = out->count + strlen("   ") + NAME_WIDTH;

	buffer_add_text(out, "   ");
	syscall_add_name(out, row->type, row->number);
	buffer_fill(out, ' ', end_of_name - size_min(out->count, end_of_name));
	buffer_format(out, " %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
		      row->calls, row->errors, (double)row->time / ms, (double)row->shortest / ms,
		      row->durations.mean / ms, (double)row->longest / ms,
		      series_error_percent(&row->durations));
}

static void add_errors(struct buffer *out, const struct syscall_total *row)
{
	array_for_each (error, &row->by_error) {
		const char *name = abi_describe_error(row->type->abi, error->number).name;

		if (name)
			buffer_format(out, "\t\t\t\t%s: %" PRIu64 "\n", name, error->count);
		else
			buffer_format(out, "\t\t\t\terror %d: %" PRIu64 "\n", error->number,
				      error->count);
	}
}

void syscall_summary_add(struct buffer *out, const struct syscall_totals *totals, bool shows_errors)
{
	buffer_add_text(out, "\n Summary of events:\n\n");
	array_for_each (row, &totals->rows) {
		if (row == totals->rows.items || row[-1].thread != row->thread)
			add_title(out, totals, &totals->threads.items[row->thread]);
		add_row(out, row);
		if (shows_errors)
			add_errors(out, row);
		if (row == array_last(&totals->rows) || row[1].thread != row->thread)
			buffer_add_text(out, "\n\n");
	}
}
