/* The state of `sched timehist`, which its lines and its summary share. */
#pragma once

#include "analysis/sched/task_times.h"
#include "views/sched/sched_views.h"

enum { TASK_NAME_WIDTH = 30 };

struct cpu_history {
	uint64_t switched_at; /* or 0 */
	struct task_times idle;
	/* For -I: who left it idle, and with what stack. */
	uint32_t last_task, last_stack; /* each one more than its number */
};

struct idle_cause {
	uint32_t cpu, stack;
	uint64_t time, count;
};

struct timehist {
	FILE *out;
	const struct timehist_layout *layout;
	struct sched_events *events;
	const struct filter *filter;
	ARRAY(struct task_times) by_task;
	ARRAY(struct cpu_history) by_cpu;
	uint64_t first_time, last_time;
	int cpu_columns;
	struct buffer line;
	struct interner stacks; /* as text */
	ARRAY(struct idle_cause) idle_causes;
	struct map idle_cause_by_key;
};

struct task_name {
	char text[160];
};

static inline struct task_name timehist_name(const struct sched_task *task)
{
	struct task_name name;

	if (!task->tid)
		snprintf(name.text, sizeof name.text, "swapper");
	else if (task->pid > 0 && task->pid != task->tid)
		snprintf(name.text, sizeof name.text, "%.100s[%d/%d]", sched_task_comm(task),
			 task->tid, task->pid);
	else
		snprintf(name.text, sizeof name.text, "%.100s[%d]", sched_task_comm(task),
			 task->tid);
	return name;
}

/* In milliseconds, with `width` places ahead of the point, and a space. */
static inline void timehist_print_time(FILE *out, uint64_t ns, int width)
{
	fprintf(out, "%*llu.%03llu ", width, (unsigned long long)ns / 1000000,
		(unsigned long long)ns % 1000000 / 1000);
}

void timehist_print_summary(struct timehist *history);
