#include "views/report/critical_path_text.h"

#include "base/statistics.h"
#include "views/text/duration.h"

#define TIME(ns) duration_text((ns), 2).text

enum { WIDEST_NAME = 26 };

struct thread_row {
	uint32_t lane;
	struct path_time time;
};

static void print_thread(FILE *out, const struct lane *lane, const struct path_time *time)
{
	char *name = format_string("%s (%d)", lane->thread->comm, lane->thread->tid);

	fprintf(out, "  %s%*s  %s\n", name,
		(int)(WIDEST_NAME - size_min(text_width(name), WIDEST_NAME)), "",
		path_time_main_activity(time));
	free(name);
}

static int longest_first(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;
	int order = COMPARE(path_time_total(&b->time), path_time_total(&a->time));

	return order ? order : COMPARE(a->lane, b->lane);
}

static void print_times(FILE *out, const struct path_time *time, uint64_t whole)
{
	fprintf(out, "%7.2f%% %10s %10s %10s %10s", percent_of(path_time_total(time), whole),
		TIME(path_time_total(time)), TIME(time->running), TIME(time->queued),
		TIME(time->blocked));
}

static void print_by_thread(FILE *out, const struct timeline *timeline,
			    const struct critical_path *path, double percent_limit)
{
	struct thread_row *rows = allocate_zeroed(timeline->lanes.count, sizeof *rows);
	struct path_time rest = { 0 };
	size_t others = 0;

	array_for_each (stint, &path->stints) {
		rows[stint->lane].lane = stint->lane;
		path_time_add(&rows[stint->lane].time, timeline, *stint);
	}
	qsort(rows, timeline->lanes.count, sizeof *rows, longest_first);
	fprintf(out, "#  Share %10s %10s %10s %10s  %-*s  Mostly\n", "Time", "Running", "Queued",
		"Blocked", WIDEST_NAME, "Thread");
	for (struct thread_row *row = rows; row < rows + timeline->lanes.count; row++) {
		const struct lane *lane = &timeline->lanes.items[row->lane];
		uint64_t total = path_time_total(&row->time);

		if (total && percent_of(total, path->length) >= percent_limit) {
			print_times(out, &row->time, path->length);
			print_thread(out, lane, &row->time);
			if (lane->command)
				fprintf(out, "%9s$ %s\n", "", lane->command);
		} else {
			others += total != 0;
			rest.running += row->time.running;
			rest.queued += row->time.queued;
			rest.blocked += row->time.blocked;
		}
		path_time_free(&row->time);
	}
	if (others) {
		print_times(out, &rest, path->length);
		fprintf(out, "  %zu other thread%s\n", others, others == 1 ? "" : "s");
	}
	free(rows);
}

static void print_in_order(FILE *out, const struct timeline *timeline,
			   const struct critical_path *path, double percent_limit)
{
	const struct stint *end = path->stints.items + path->stints.count;

	fprintf(out, "\n# In order:\n# %9s %10s  %-*s  Mostly\n", "From", "Time", WIDEST_NAME,
		"Thread");
	for (const struct stint *first = path->stints.items, *last; first < end; first = last + 1) {
		bool is_short = percent_of(first->end - first->start, path->length) < percent_limit;
		struct path_time time = { 0 };

		for (last = first;
		     is_short && last + 1 < end &&
		     percent_of(last[1].end - last[1].start, path->length) < percent_limit;)
			last++;
		fprintf(out, "%9.3f s %10s",
			(double)(first->start - path->stints.items->start) / 1e9,
			TIME(last->end - first->start));
		if (is_short) {
			fprintf(out, "  %td short step%s\n", last - first + 1,
				last > first ? "s" : "");
			continue;
		}
		path_time_add(&time, timeline, *first);
		print_thread(out, &timeline->lanes.items[first->lane], &time);
		path_time_free(&time);
	}
}

void critical_path_print(FILE *out, const struct timeline *timeline, double percent_limit)
{
	struct critical_path path = critical_path_of(timeline);

	fprintf(out,
		"# The critical path: the work and the waits that set the length of the run, %s\n",
		TIME(path.length));
	if (path.has_inferred_wakers)
		fputs("# The recording names no wakers, so a wait that ends just after a child's exit\n"
		      "# is taken to have been for that child. Record as root for the true ones.\n",
		      out);
	if (timeline->summed)
		fprintf(out,
			"# Waits under --off-cpu-thresh, %s in all threads, count as running.\n",
			TIME(timeline->summed));
	if (!timeline->session->recording->commands.count)
		fputs("# For the arguments of each process, record with --command-lines.\n", out);
	fputs("#\n", out);
	if (path.length) {
		print_by_thread(out, timeline, &path, percent_limit);
		print_in_order(out, timeline, &path, percent_limit);
	}
	array_free(&path.stints);
}
