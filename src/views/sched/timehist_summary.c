#include "views/sched/timehist.h"

#include <inttypes.h>

static void print_heading(const struct timehist *history)
{
	static const char *const kinds[][3] = {
		{ "Runtime",
		  " sched-in     run-time    min-run     avg-run     max-run  stddev  migrations",
		  "(msec)       %" },
		{ "Wait-time",
		  " sched-in     run-time      sleep      iowait     preempt       delay",
		  "(msec)       (msec)" },
		{ "Idle-time",
		  "sched-out    idle-time   min-idle    avg-idle    max-idle  stddev  migrations",
		  "(msec)       %" },
	};
	const char *const *kind =
		kinds[history->layout->only_idle ? 2 : history->layout->shows_state];

	fprintf(history->out, "\n%s summary\n%*s  parent  %s\n", kind[0], TASK_NAME_WIDTH, "comm",
		kind[1]);
	fprintf(history->out,
		"%*s            (count)       (msec)     (msec)      (msec)      %s\n",
		TASK_NAME_WIDTH, "", kind[2]);
	for (int i = 0; i < TASK_NAME_WIDTH + 87; i++)
		fputc('-', history->out);
	fputc('\n', history->out);
}

static void print_task(const struct timehist *history, const struct sched_task *task,
		       const struct task_times *times)
{
	bool shows_waits = history->layout->shows_state && !history->layout->only_idle;
	const uint64_t runs[] = { times->shortest, (uint64_t)times->runs.mean, times->longest };
	const uint64_t waits[] = { times->slept, times->waited_for_io, times->preempted,
				   times->delayed };
	FILE *out = history->out;

	fprintf(out, "%*s   %5d  %9.0f ", TASK_NAME_WIDTH, timehist_name(task).text, task->parent,
		times->runs.count);
	timehist_print_time(out, times->ran, 8);
	for (size_t i = 0; i < (shows_waits ? COUNT_OF(waits) : COUNT_OF(runs)); i++)
		timehist_print_time(out, shows_waits ? waits[i] : runs[i], i ? 7 : 6);
	if (!shows_waits)
		fprintf(out, "  %5.2f   %5" PRIu64, series_error_percent(&times->runs),
			times->migrations);
	fputc('\n', out);
}

static int by_cpu_and_time(const void *left, const void *right)
{
	const struct idle_cause *a = left, *b = right;

	return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(b->time, a->time);
}

static void print_idle_causes(struct timehist *history)
{
	FILE *out = history->out;

	array_sort(&history->idle_causes, by_cpu_and_time);
	fputs("\nIdle stats by callchain:", out);
	array_for_each (cause, &history->idle_causes) {
		if (cause == history->idle_causes.items || cause[-1].cpu != cause->cpu) {
			fprintf(out, "\n  CPU %2u:", cause->cpu);
			timehist_print_time(out, history->by_cpu.items[cause->cpu].idle.ran, 6);
			fputs(" msec\n  Idle time (msec)     Count  Callchains\n"
			      "  ----------------  --------  --------------------------------------------------\n",
			      out);
		}
		timehist_print_time(out, cause->time, 14);
		fprintf(out, " %8" PRIu64 "  %s\n", cause->count,
			(const char *)history->stacks.values.items[cause->stack].bytes);
	}
	fputc('\n', out);
}

void timehist_print_summary(struct timehist *history)
{
	uint64_t whole = history->last_time - history->first_time, ran = 0;
	double switches = 0;
	size_t tasks = 0;
	FILE *out = history->out;

	print_heading(history);
	for (size_t i = 0; i < history->by_task.count; i++) {
		const struct task_times *times = &history->by_task.items[i];

		if (times->runs.count < 1)
			continue;
		print_task(history, &history->events->tasks.items[i], times);
		tasks++;
		switches += times->runs.count;
		ran += times->ran;
	}
	fputs("\nIdle stats:\n", out);
	for (size_t cpu = 0; cpu < history->by_cpu.count; cpu++) {
		const struct task_times *idle = &history->by_cpu.items[cpu].idle;

		if (idle->runs.count < 1)
			continue;
		switches += idle->runs.count;
		fprintf(out, "    CPU %2zu idle for ", cpu);
		timehist_print_time(out, idle->ran, 6);
		fprintf(out, " msec  (%6.2f%%)\n", percent_of(idle->ran, whole));
	}
	if (history->idle_causes.count)
		print_idle_causes(history);
	fprintf(out,
		"\n    Total number of unique tasks: %zu\nTotal number of context switches: %.0f\n",
		tasks, switches);
	fputs("           Total run time (msec): ", out);
	timehist_print_time(out, ran, 2);
	fputs("\n    Total scheduling time (msec): ", out);
	timehist_print_time(out, whole, 2);
	fprintf(out, " (x %zu)\n", history->by_cpu.count);
}
