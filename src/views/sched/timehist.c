/* A line for each turn on a CPU, with what the task waited before it. */
#include "views/sched/timehist.h"

#include "views/text/stack_text.h"

#define DASHES "------------------------------"

static void print_heading(const struct timehist *history)
{
	const struct timehist_layout *layout = history->layout;
	FILE *out = history->out;
	int cpus = history->cpu_columns;

	fprintf(out, "%15s %6s ", "time", "cpu");
	for (int cpu = 0; cpu < cpus; cpu++)
		fprintf(out, "%s%x%s", cpu ? "" : " ", cpu % 16, cpu + 1 == cpus ? " " : "");
	fprintf(out, " %-*s%s  wait time  sch delay   run time%s%s\n", TASK_NAME_WIDTH, "task name",
		layout->shows_priority ? "  prio    " : "",
		layout->shows_time_before_migration ? "  pre-mig time" : "",
		layout->shows_state ? "  state" : "");
	fprintf(out, "%*s %-*s%s     (msec)     (msec)     (msec)%s\n", 23 + (cpus ? cpus + 2 : 0),
		"", TASK_NAME_WIDTH, "[tid/pid]", layout->shows_priority ? "          " : "",
		layout->shows_time_before_migration ? "     (msec)" : "");
	fputs("--------------- ------ ", out);
	for (int cpu = 0; cpu < cpus; cpu++)
		fprintf(out, "%s-%s", cpu ? "" : " ", cpu + 1 == cpus ? " " : "");
	fprintf(out, " " DASHES "%s  ---------  ---------  ---------%s%s\n",
		layout->shows_priority ? "  --------" : "",
		layout->shows_time_before_migration ? "  ---------" : "",
		layout->shows_state ? "  -----" : "");
}

static void start_line(const struct timehist *history, const struct sched_event *event,
		       uint64_t time, char mark, const char *name)
{
	int cpus = history->cpu_columns;

	fprintf(history->out, "%15s [%04u] ", seconds_text(time).text, event->cpu);
	for (int cpu = 0; cpu < cpus; cpu++)
		fprintf(history->out, "%s%c%s", cpu ? "" : " ",
			(uint32_t)cpu == event->cpu ? mark : ' ', cpu + 1 == cpus ? " " : "");
	fprintf(history->out, " %-*s ", TASK_NAME_WIDTH, name);
}

static const struct sched_task *task_of(const struct timehist *history, uint32_t task)
{
	return &history->events->tasks.items[task];
}

static bool is_chosen(const struct timehist *history, uint32_t index)
{
	const struct sched_task *task = task_of(history, index);

	return number_set_takes(&history->filter->tids, (uint32_t)task->tid) &&
	       number_set_takes(&history->filter->pids,
				(uint32_t)(task->pid > 0 ? task->pid : task->tid)) &&
	       number_set_takes(&history->layout->priorities, (uint32_t)task->priority);
}

/* Without the frames that every switch has. */
static const char *stack_line(struct timehist *history, const struct sched_event *event)
{
	struct session *session = history->events->session;
	struct stack stack = session_stack(session, &event->resolved);

	for (; stack.count; stack.locations++, stack.count--) {
		const char *name = locations_symbol(
			session->locations, &session->locations->all.items[*stack.locations]);

		if (!name ||
		    !(text_equals(name, "schedule") || text_equals(name, "__schedule") ||
		      text_equals(name, "preempt_schedule") || strstr(name, "sched_switch")))
			break;
	}
	history->line.count = 0;
	stack_text_add_line(&history->line, session, stack, (size_t)history->layout->max_stack);
	return buffer_text(&history->line);
}

static void print_turn(struct timehist *history, const struct sched_event *event, uint64_t time,
		       struct turn turn)
{
	const struct timehist_layout *layout = history->layout;
	const struct sched_task *task = task_of(history, event->current);
	const struct sched_task *next = task_of(history, event->task);
	FILE *out = history->out;

	start_line(history, event, time, task->tid ? 's' : 'i',
		   task->tid ? timehist_name(task).text : "<idle>");
	if (layout->shows_priority)
		fprintf(out, " %-8d ", task->priority);
	timehist_print_time(out, turn.waited, 6);
	timehist_print_time(out, turn.delayed, 6);
	timehist_print_time(out, turn.ran, 6);
	if (layout->shows_time_before_migration)
		timehist_print_time(out, turn.before_migration, 6);
	if (layout->shows_state)
		fprintf(out, " %5c ", task->tid ? event->state : 'I');
	if (layout->shows_next) {
		char *text = format_string("next: %s[%d]", next->latest_comm, next->tid);

		fprintf(out, " %-*s", TASK_NAME_WIDTH, text);
		free(text);
	} else if (layout->shows_wakeups) {
		fprintf(out, "  %-*s", TASK_NAME_WIDTH, "");
	}
	if (task->tid && layout->shows_stacks && event_has_stacks(event->resolved.sample.event))
		fprintf(out, "   %s", stack_line(history, event));
	fputc('\n', out);
}

/* Leaves the part of a turn that is in the chosen time. Fails if there is none. */
static bool clip(const struct filter *filter, uint64_t *start, uint64_t *end)
{
	array_for_each (range, &filter->times.ranges) {
		if (*end < range->first ||
		    (range->last != UINT64_MAX && (!*start || *start > range->last)))
			continue;
		*start = *start && *start < range->first ? range->first : *start;
		*end = *end > range->last ? range->last : *end;
		return true;
	}
	return !filter->times.ranges.count;
}

/* With -I, a CPU's idle time counts for the task that left it so. */
static void charge_idle_time(struct timehist *history, uint32_t cpu_number, uint64_t start,
			     uint64_t end)
{
	struct cpu_history *cpu = &history->by_cpu.items[cpu_number];

	if (!cpu->last_task)
		return;

	struct turn turn =
		task_times_add_turn(&history->by_task.items[cpu->last_task - 1], start, end);

	cpu->last_task = 0;
	if (!cpu->last_stack)
		return;

	uint32_t index = map_number(&history->idle_cause_by_key, cpu_number, cpu->last_stack,
				    history->idle_causes.count);

	if (index == history->idle_causes.count)
		array_push(&history->idle_causes,
			   (struct idle_cause){ cpu_number, .stack = cpu->last_stack - 1 });
	history->idle_causes.items[index].time += turn.ran;
	history->idle_causes.items[index].count++;
}

static void note_going_idle(struct timehist *history, const struct sched_event *event)
{
	struct cpu_history *cpu = &history->by_cpu.items[event->cpu];
	const char *stack = history->layout->shows_stacks ? stack_line(history, event) : "";

	cpu->last_task = event->current + 1;
	cpu->last_stack = *stack ? intern(&history->stacks, stack, strlen(stack)) + 1 : 0;
}

static void add_switch(struct timehist *history, const struct sched_event *event)
{
	const struct timehist_layout *layout = history->layout;
	struct cpu_history *cpu = &history->by_cpu.items[event->cpu];
	bool was_idle = !task_of(history, event->current)->tid;
	struct task_times *times = was_idle ? &cpu->idle : &history->by_task.items[event->current];
	uint64_t start = cpu->switched_at, end = event->time;

	if (clip(history->filter, &start, &end)) {
		bool counts = is_chosen(history, event->current) &&
			      number_set_takes(&history->filter->cpus, event->cpu) &&
			      (was_idle || !layout->only_idle);
		struct turn turn =
			counts ? task_times_add_turn(times, start, end) : (struct turn){ 0 };

		if (counts && layout->only_idle)
			charge_idle_time(history, event->cpu, start, end);
		if (counts && !layout->only_summary)
			print_turn(history, event, end, turn);
		history->first_time = history->first_time ? history->first_time : end;
		history->last_time = end;
	}
	if (layout->only_idle && !was_idle && !task_of(history, event->task)->tid)
		note_going_idle(history, event);
	task_times_leave(times, event->time, event->state);
	cpu->switched_at = event->time;
}

static void add_wakeup_or_migration(struct timehist *history, const struct sched_event *event)
{
	const struct timehist_layout *layout = history->layout;
	struct task_times *times = &history->by_task.items[event->task];
	bool is_wakeup = event->kind == SCHED_WAKEUP;

	if (is_wakeup && !times->ready_at)
		times->ready_at = event->time;
	if (!is_wakeup) {
		times->migrations++;
		times->migrated_at = event->time;
	}
	if (layout->only_summary ||
	    !(is_wakeup ? layout->shows_wakeups : layout->shows_migrations) ||
	    !filter_takes_sample(history->filter, &event->resolved.sample) ||
	    !(is_chosen(history, event->current) || is_chosen(history, event->task)))
		return;
	start_line(history, event, event->time, is_wakeup ? ' ' : 'm',
		   timehist_name(task_of(history, event->current)).text);
	fprintf(history->out, "%34s%s: %s", "", is_wakeup ? "awakened" : "migrated",
		timehist_name(task_of(history, event->task)).text);
	if (!is_wakeup)
		fprintf(history->out, " cpu %d => %d", event->from_cpu, event->to_cpu);
	fputc('\n', history->out);
}

bool sched_timehist_print(FILE *out, struct sched_events *events,
			  const struct timehist_layout *layout, struct error *error)
{
	struct timehist history = { out, layout, events, .filter = &events->session->filter };
	struct sched_event event;
	enum read_result result;

	if (layout->shows_cpus)
		history.cpu_columns =
			(int)size_min(events->session->recording->cpus_online, MOST_SCHED_CPUS) + 1;
	if (!layout->only_summary)
		print_heading(&history);
	array_reserve(&history.by_task, USUAL_SCHED_TASKS);
	while ((result = sched_events_next(events, &event, error)) == READ_ONE && !ferror(out)) {
		array_grow_zeroed(&history.by_task, events->tasks.count);
		array_grow_zeroed(&history.by_cpu, event.cpu + (size_t)1);
		if (event.kind == SCHED_SWITCH)
			add_switch(&history, &event);
		else if (event.kind == SCHED_WAKEUP || event.kind == SCHED_MIGRATE)
			add_wakeup_or_migration(&history, &event);
	}
	if (result == READ_END && (layout->only_summary || layout->with_summary))
		timehist_print_summary(&history);
	array_free(&history.by_task);
	array_free(&history.by_cpu);
	array_free(&history.line);
	array_free(&history.idle_causes);
	map_free(&history.idle_cause_by_key);
	interner_free(&history.stacks);
	return result != READ_FAILED;
}
