/* How long each task waited for a CPU. */
#include "base/statistics.h"
#include "views/sched/sched_views.h"
#include "views/text/duration.h"
#include "views/text/histogram.h"

#define RULE                                                                                       \
	" ------------------------------------------------------------------------------------------------------------------------------------------\n"

struct task_latency {
	enum { UNSEEN, SLEEPING, WAITING, RUNNING } state;
	uint64_t ready_at;
	uint64_t runtime, count, total, longest, longest_end;
	const struct sched_task *task;
	size_t merged;
};

struct latencies {
	const struct latency_layout *layout;
	struct sched_events *events;
	ARRAY(struct task_latency) by_task;
	ARRAY(uint32_t) running; /* by CPU: one more than its task's number */
	uint64_t switches, odd_switches;
	struct histogram histogram;
};

static void set_ready(struct task_latency *task, uint64_t time)
{
	task->state = WAITING;
	task->ready_at = time;
}

static void add_switch(struct latencies *latencies, const struct sched_event *event)
{
	struct task_latency *previous = &latencies->by_task.items[event->current];
	struct task_latency *next = &latencies->by_task.items[event->task];

	array_grow_zeroed(&latencies->running, event->cpu + (size_t)1);

	uint32_t *running = &latencies->running.items[event->cpu];

	latencies->switches++;
	latencies->odd_switches += *running && *running - 1 != event->current;
	*running = event->task + 1;
	previous->state = SLEEPING;
	if (event->state == 'R')
		set_ready(previous, event->time);
	if (next->state == UNSEEN)
		set_ready(next, event->time);
	if (next->state != WAITING || event->time < next->ready_at)
		return;

	uint64_t delay = event->time - next->ready_at;

	next->state = RUNNING;
	next->count++;
	next->total += delay;
	if (delay > next->longest) {
		next->longest = delay;
		next->longest_end = event->time;
	}
	if (latencies->events->tasks.items[event->task].tid)
		histogram_add(&latencies->histogram, delay);
}

static void add_event(struct latencies *latencies, const struct sched_event *event)
{
	array_grow_zeroed(&latencies->by_task, latencies->events->tasks.count);

	struct task_latency *task = &latencies->by_task.items[event->task];
	bool is_of_one_cpu = latencies->layout->is_of_one_cpu;

	if (event->kind == SCHED_SWITCH)
		add_switch(latencies, event);
	else if (event->kind == SCHED_WAKEUP ? task->state <= SLEEPING || is_of_one_cpu
		 : event->kind == SCHED_RUNTIME
			 ? task->state == UNSEEN
			 : event->kind == SCHED_MIGRATE && is_of_one_cpu &&
				   task->state != SLEEPING && task->state != RUNNING)
		set_ready(task, event->time);
	task->runtime += event->runtime;
}

static void merge(struct task_latency *sum, const struct task_latency *more)
{
	sum->merged++;
	sum->runtime += more->runtime;
	sum->count += more->count;
	sum->total += more->total;
	if (more->longest > sum->longest) {
		sum->longest = more->longest;
		sum->longest_end = more->longest_end;
	}
}

/* Leaves a row for each name or, by thread, for each task. */
static void make_rows(struct latencies *latencies)
{
	struct task_latency *rows = latencies->by_task.items;
	struct interner names = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < latencies->by_task.count; i++) {
		const struct sched_task *task = &latencies->events->tasks.items[i];
		const char *comm = sched_task_comm(task);

		if (!task->tid || rows[i].state == UNSEEN)
			continue;

		size_t row =
			latencies->layout->by_thread ? count : intern(&names, comm, strlen(comm));

		rows[i].task = task;
		rows[i].merged = 1;
		if (row == count)
			rows[count++] = rows[i];
		else
			merge(&rows[row], &rows[i]);
	}
	latencies->by_task.count = count;
	interner_free(&names);
}

static uint64_t value_of(const struct task_latency *row, enum latency_key key)
{
	const uint64_t values[LATENCY_KEYS] = { row->count ? row->total / row->count : 0,
						row->longest, row->count, row->runtime,
						(uint32_t)row->task->tid };

	return values[key];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct latency_order *order = context;
	int result = 0;

	for (size_t i = 0; !result && i <= order->count; i++) {
		enum latency_key key = i < order->count ? order->keys[i] : KEY_TID;

		result = COMPARE(value_of(right, key), value_of(left, key));
	}
	return result;
}

static void print_row(FILE *out, const struct task_latency *row)
{
	char *name = row->merged > 1
			     ? format_string("%s:(%zu)", sched_task_comm(row->task), row->merged)
			     : format_string("%s:%d", sched_task_comm(row->task), row->task->tid);

	fprintf(out, "  %-23s | %14s | %8" PRIu64 " | %15s | %15s | %19s s | %19s s |\n", name,
		duration_text(row->runtime, 3).text, row->count,
		duration_text(value_of(row, KEY_AVERAGE), 3).text,
		duration_text(row->longest, 3).text,
		seconds_text(row->longest_end - row->longest).text,
		seconds_text(row->longest_end).text);
	free(name);
}

static void print_table(FILE *out, struct latencies *latencies)
{
	struct task_latency all = { 0 };

	make_rows(latencies);
	qsort_r(array_reserve(&latencies->by_task, 1), latencies->by_task.count,
		sizeof(struct task_latency), compare_rows, (void *)&latencies->layout->order);
	fputs("\n" RULE
	      "  Task                    |    Runtime     |  Count   |    Avg delay    |    Max delay    |      Max delay start  |     Max delay end     |\n" RULE,
	      out);
	array_for_each (row, &latencies->by_task) {
		if (!row->count)
			continue;
		print_row(out, row);
		merge(&all, row);
	}
	fprintf(out, RULE "  TOTAL:                  | %14s | %8" PRIu64 " |\n%.55s\n",
		duration_text(all.runtime, 3).text, all.count, RULE);
	if (latencies->odd_switches)
		fprintf(out,
			"  INFO: %.3f%% context switch bugs (%" PRIu64 " out of %" PRIu64 ")\n",
			percent_of(latencies->odd_switches, latencies->switches),
			latencies->odd_switches, latencies->switches);
	fputc('\n', out);
}

bool sched_latency_print(FILE *out, struct sched_events *events,
			 const struct latency_layout *layout, struct error *error)
{
	struct latencies latencies = { layout, events, .histogram.is_linear = layout->is_linear };
	struct sched_event event;
	enum read_result result;

	array_reserve(&latencies.by_task, USUAL_SCHED_TASKS);
	while ((result = sched_events_next(events, &event, error)) == READ_ONE)
		add_event(&latencies, &event);
	if (result == READ_END)
		print_table(out, &latencies);
	if (result == READ_END && layout->has_histogram) {
		fprintf(out,
			"\n CPU Wait Latency Distribution Histogram (between snapshots) (total samples: %" PRIu64
			")\n",
			latencies.histogram.total);
		histogram_print(out, &latencies.histogram);
	}
	array_free(&latencies.by_task);
	array_free(&latencies.running);
	return result == READ_END;
}
