#include "analysis/sched/sched_events.h"

#include "perfdata/tracing_data.h"

enum { STATE_BITS = 32 };

struct task_fields {
	const struct tracepoint_field *tid, *comm, *priority;
};

struct sched_format {
	enum sched_kind kind;
	struct task_fields task, previous;
	const struct tracepoint_field *current, *state, *runtime, *from_cpu, *to_cpu;
	char state_letters[STATE_BITS];
};

static struct task_fields find_task_fields(const struct tracepoint *tracepoint, const char *prefix)
{
	struct arena arena = { 0 };
	struct task_fields fields = {
		tracepoint_find_field(tracepoint, arena_format(&arena, "%spid", prefix)),
		tracepoint_find_field(tracepoint, arena_format(&arena, "%scomm", prefix)),
		tracepoint_find_field(tracepoint, arena_format(&arena, "%sprio", prefix)),
	};

	arena_free(&arena);
	return fields;
}

/* The bits differ among kernels. Each lists its own, as { 0x02, "D" }. */
static void read_state_letters(const char *format, char letters[STATE_BITS])
{
	for (const char *at = format; (at = strchr(at, '{')); at++) {
		char *end;
		unsigned long long bit = strtoull(at + 1, &end, 0);

		end += strspn(end, ", ");
		if (bit && bit <= UINT32_MAX && *end == '"' && end[1] >= 'A' && end[1] <= 'z')
			letters[__builtin_ctzll(bit)] = end[1];
	}
}

static enum sched_kind kind_named(const char *name, bool has_waking)
{
	static const struct {
		const char *name;
		enum sched_kind kind;
	} kinds[] = {
		{ "sched_switch", SCHED_SWITCH },	 { "sched_waking", SCHED_WAKEUP },
		{ "sched_wakeup_new", SCHED_WAKEUP },	 { "sched_stat_runtime", SCHED_RUNTIME },
		{ "sched_migrate_task", SCHED_MIGRATE }, { "sched_process_fork", SCHED_FORK },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_equals(name, kinds[i].name))
			return kinds[i].kind;
	return !has_waking && text_equals(name, "sched_wakeup") ? SCHED_WAKEUP : SCHED_NONE;
}

static struct sched_format format_of(const struct tracepoint *tracepoint, bool has_waking)
{
	struct sched_format format = {
		.kind = tracepoint && tracepoint->name ? kind_named(tracepoint->name, has_waking)
						       : SCHED_NONE,
		.previous = find_task_fields(tracepoint, "prev_"),
		.current = tracepoint_find_field(tracepoint, "common_pid"),
		.state = tracepoint_find_field(tracepoint, "prev_state"),
		.runtime = tracepoint_find_field(tracepoint, "runtime"),
		.from_cpu = tracepoint_find_field(tracepoint, "orig_cpu"),
		.to_cpu = tracepoint_find_field(tracepoint, "dest_cpu"),
	};

	format.task = find_task_fields(tracepoint, format.kind == SCHED_SWITCH ? "next_"
						   : format.kind == SCHED_FORK ? "child_"
									       : "");
	if (format.kind == SCHED_SWITCH)
		read_state_letters(tracepoint->text, format.state_letters);
	return format;
}

bool sched_events_start(struct sched_events *events, struct error *error)
{
	const struct recording *recording = events->session->recording;
	bool has_waking = recording_event_named(recording, "sched:sched_waking"),
	     has_switches = false;

	array_for_each (event, &recording->events) {
		array_push(&events->formats,
			   format_of(tracing_data_format_of(recording, *event), has_waking));
		has_switches |= array_last(&events->formats)->kind == SCHED_SWITCH &&
				((*event)->attr.sample_type & PERF_SAMPLE_CPU);
	}
	return has_switches ||
	       fail(error, "the recording has no sched:sched_switch with each sample's CPU\n"
			   "  Record with `plumb sched record`.");
}

static int64_t number_in(const struct tracepoint_field *field, const struct sample *sample)
{
	int64_t number;

	return tracepoint_field_signed(field, sample->raw, 0, &number) ? number : -1;
}

static void match_thread(const struct sched_events *events, struct sched_task *task)
{
	const struct machine *machine = events->session->machine;
	uint32_t index = map_get(&machine->thread_by_tid, (uint32_t)task->tid, 0);
	const struct thread *thread = index == MAP_ABSENT ? NULL : machine->threads.items[index];

	if (!thread || events->has_other_ids || !thread->is_named)
		return;
	task->thread = thread;
	task->pid = thread->pid;
	task->parent = thread->parent_tid ? thread->parent_tid : -1;
}

static uint32_t find_task(struct sched_events *events, struct task_fields fields,
			  const struct sample *sample, bool is_new)
{
	int32_t tid = (int32_t)number_in(fields.tid, sample);
	uint32_t *index = map_slot(&events->task_by_tid, (uint32_t)tid, 0);
	struct arena arena = { 0 };

	if (*index == MAP_ABSENT || is_new) {
		*index = (uint32_t)events->tasks.count;
		array_push(&events->tasks,
			   (struct sched_task){ tid, -1, -1, -1, .latest_comm = "" });
	}

	struct sched_task *task = &events->tasks.items[*index];
	struct cursor comm = tracepoint_field_bytes(fields.comm, sample->raw);

	if (!comm.overrun && strncmp(task->latest_comm, (const char *)comm.at, comm.left) != 0)
		task->latest_comm = intern_text(
			&events->comms, tracepoint_field_text(fields.comm, sample->raw, &arena));
	if (fields.priority)
		task->priority = (int32_t)number_in(fields.priority, sample);
	match_thread(events, task);
	arena_free(&arena);
	return *index;
}

static char state_letter(const struct sched_format *format, const struct sample *sample)
{
	uint64_t state = (uint64_t)number_in(format->state, sample);

	for (unsigned bit = 0; bit < STATE_BITS; bit++)
		if ((state >> bit & 1) && format->state_letters[bit])
			return format->state_letters[bit];
	return 'R';
}

static void decode(struct sched_events *events, const struct sched_format *format,
		   struct sched_event *event)
{
	const struct sample *sample = &event->resolved.sample;
	bool is_switch = format->kind == SCHED_SWITCH;

	events->has_other_ids |=
		sample->tid > 0 && sample->tid != number_in(format->current, sample);
	event->kind = format->kind;
	event->time = sample->time;
	event->cpu = (uint32_t)sample->cpu;
	event->current = find_task(events,
				   is_switch ? format->previous
					     : (struct task_fields){ .tid = format->current },
				   sample, false);
	event->task = find_task(events, format->task, sample, format->kind == SCHED_FORK);
	event->state = (char)(is_switch ? state_letter(format, sample) : 0);
	event->runtime = format->runtime ? (uint64_t)number_in(format->runtime, sample) : 0;
	event->from_cpu = (int32_t)number_in(format->from_cpu, sample);
	event->to_cpu = (int32_t)number_in(format->to_cpu, sample);
}

enum read_result sched_events_next(struct sched_events *events, struct sched_event *event,
				   struct error *error)
{
	const struct sample *sample = &event->resolved.sample;
	enum read_result result;

	while ((result = session_next(events->session, &event->resolved, error)) == READ_ONE) {
		if (sample->event->index >= events->formats.count ||
		    events->formats.items[sample->event->index].kind == SCHED_NONE)
			continue;
		if ((uint32_t)sample->cpu >= MOST_SCHED_CPUS) {
			error_set(error, "a sample is on CPU %d, and plumb follows at most %d",
				  sample->cpu, MOST_SCHED_CPUS);
			return READ_FAILED;
		}
		decode(events, &events->formats.items[sample->event->index], event);
		break;
	}
	return result;
}

void sched_events_free(struct sched_events *events)
{
	array_free(&events->tasks);
	array_free(&events->formats);
	map_free(&events->task_by_tid);
	interner_free(&events->comms);
}
