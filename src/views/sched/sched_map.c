/* A column for each CPU, and a line for each switch. */
#include "views/sched/sched_views.h"

#define PLAIN "\033[m"
#define CPU_COLOUR "\033[41m"
#define TASK_COLOUR "\033[34m"

struct task_label {
	char text[4]; /* empty until the task has run */
	const char *explained_as;
};

struct sched_map {
	FILE *out;
	const struct map_layout *layout;
	struct sched_events *events;
	ARRAY(struct task_label) labels; /* by task */
	ARRAY(uint32_t) running; /* by CPU: one more than its task's number */
	ARRAY(uint32_t) columns; /* their CPUs */
	unsigned labels_given;
};

static bool is_chosen(const struct sched_map *map, uint32_t task)
{
	const char *comm = sched_task_comm(&map->events->tasks.items[task]);

	if (!map->layout->names)
		return true;

	char *names = copy_string(map->layout->names), *rest = names;
	bool is_named = false;

	for (const char *name; !is_named && (name = text_next_item(&rest, ","));)
		is_named = map->layout->matches_parts ? strstr(comm, name) != NULL
						      : text_equals(comm, name);
	free(names);
	return is_named;
}

/* From A0 to Z9, and then again. */
static const char *label_of(struct sched_map *map, uint32_t task)
{
	struct task_label *label = &map->labels.items[task];

	if (!map->events->tasks.items[task].tid)
		return ". ";
	if (!*label->text && !is_chosen(map, task))
		return "- ";
	if (!*label->text) {
		label->text[0] = (char)('A' + map->labels_given % 26);
		label->text[1] = (char)('0' + map->labels_given++ / 26 % 10);
	}
	return label->text;
}

static bool is_among(const struct number_set *set, uint64_t number)
{
	return set->ranges.count && number_set_takes(set, number);
}

static void print_columns(struct sched_map *map, uint32_t switched_cpu)
{
	fputs("  ", map->out);
	array_for_each (cpu, &map->columns) {
		uint32_t running = map->running.items[*cpu];
		const char *colour =
			running && is_among(&map->layout->coloured_tids,
					    (uint32_t)map->events->tasks.items[running - 1].tid)
				? TASK_COLOUR
			: *cpu == switched_cpu && is_among(&map->layout->coloured_cpus, *cpu)
				? CPU_COLOUR
				: "";

		fprintf(map->out, "%s%c%2s%s ", colour, *cpu == switched_cpu ? '*' : ' ',
			running ? label_of(map, running - 1) : "", *colour ? PLAIN : "");
	}
}

/* Returns whether the CPU has got a column of its own just now. */
static bool add_columns(struct sched_map *map, uint32_t cpu)
{
	array_grow_zeroed(&map->running, cpu + (size_t)1);
	if (map->layout->is_compact && !map->running.items[cpu]) {
		array_push(&map->columns, cpu);
		return true;
	}
	for (uint32_t next;
	     !map->layout->is_compact && (next = (uint32_t)map->columns.count) <= cpu;)
		array_push(&map->columns, next);
	return false;
}

static void add_switch(struct sched_map *map, const struct sched_event *event)
{
	const struct sched_task *next = &map->events->tasks.items[event->task];
	bool is_new_column = add_columns(map, event->cpu);

	array_grow_zeroed(&map->labels, map->events->tasks.count);
	map->running.items[event->cpu] = event->task + 1;

	bool is_next_chosen = is_chosen(map, event->task);
	const char *text = label_of(map, event->task);
	struct task_label *label = &map->labels.items[event->task];

	if (!number_set_takes(&map->layout->cpus, event->cpu) ||
	    (!is_next_chosen && !is_chosen(map, event->current)))
		return;
	print_columns(map, event->cpu);
	fprintf(map->out, "  %12s secs ", seconds_text(event->time).text);
	if (is_next_chosen &&
	    (!label->explained_as || !text_equals(label->explained_as, sched_task_comm(next)))) {
		label->explained_as = sched_task_comm(next);
		fprintf(map->out, "%s => %s:%d", text, label->explained_as, next->tid);
	}
	if (is_new_column)
		fprintf(map->out, " (CPU %u)", event->cpu);
	fputc('\n', map->out);
}

bool sched_map_print(FILE *out, struct sched_events *events, const struct map_layout *layout,
		     struct error *error)
{
	struct sched_map map = { out, layout, .events = events };
	struct sched_event event;
	enum read_result result;

	array_reserve(&map.labels, USUAL_SCHED_TASKS);
	while ((result = sched_events_next(events, &event, error)) == READ_ONE && !ferror(out))
		if (event.kind == SCHED_SWITCH)
			add_switch(&map, &event);
	array_free(&map.labels);
	array_free(&map.running);
	array_free(&map.columns);
	return result != READ_FAILED;
}
