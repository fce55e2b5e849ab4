#include "views/syscall/syscall_summary.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "views/syscall/syscall_arguments.h"

#include <inttypes.h>

enum { NAME_WIDTH = 15 };

static void add_title(struct buffer *out, const struct syscall_totals *totals,
		      const struct calling_thread *thread,
		      const struct syscall_summary_layout *layout)
{
	if (layout->merges_threads)
		buffer_format(out, " total, %" PRIu64 " events", thread->events);
	else
		buffer_format(out, " %s (%d), %" PRIu64 " events, %.1f%%", thread->comm,
			      thread->tid, thread->events,
			      percent_of(thread->events, totals->events));
	if (thread->major_faults)
		buffer_format(out, ", %" PRIu64 " majfaults", thread->major_faults);
	if (thread->minor_faults)
		buffer_format(out, ", %" PRIu64 " minfaults", thread->minor_faults);
	if (layout->shows_run_time)
		buffer_format(out, ", %.3f msec", (double)thread->run_time / NS_PER_MS);
	buffer_add_text(
		out,
		"\n\n"
		"   syscall            calls  errors  total       min       avg       max       stddev\n"
		"                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
		"   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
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

void syscall_summary_add(struct buffer *out, const struct syscall_totals *totals,
			 const struct syscall_summary_layout *layout)
{
	size_t row = 0;

	buffer_add_text(out, "\n Summary of events:\n\n");
	array_for_each (thread, &totals->order) {
		add_title(out, totals, &totals->threads.items[*thread], layout);
		for (uint64_t rank = 0;
		     row < totals->rows.count && totals->rows.items[row].thread == *thread; row++) {
			if (layout->most_rows && rank++ >= layout->most_rows)
				continue;
			add_row(out, &totals->rows.items[row]);
			if (layout->shows_errors)
				add_errors(out, &totals->rows.items[row]);
		}
		buffer_add_text(out, "\n\n");
	}
}
