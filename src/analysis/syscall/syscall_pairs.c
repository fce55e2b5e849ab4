#include "analysis/syscall/syscall_pairs.h"

#include "base/text.h"
#include "perfdata/tracing_data.h"

#include <sys/queue.h>

/* What an exit states once sigreturn has replaced the registers. */
enum { NUMBER_FORGOTTEN = -1 };

struct caller {
	struct syscall call;
	bool is_pending, has_changed_program;
	TAILQ_ENTRY(caller) by_age;
	LIST_ENTRY(caller) in_process;
	LIST_HEAD(, caller) pending_threads; /* of the process that it leads */
};

struct syscall_fields {
	enum syscall_half half;
	const struct tracepoint_field *number, *values;
};

struct syscall_pairs {
	const struct recording *recording;
	struct gaps *gaps;
	syscall_abandoned *abandoned;
	void *context;
	ARRAY(struct syscall_fields) fields; /* by event */
	ARRAY(struct caller *) callers;
	struct map caller_by_ids;
	TAILQ_HEAD(, caller) pending;
	struct syscall lone_exit;
};

enum syscall_half syscall_half_of(const struct recording *recording, const struct event *event)
{
	const struct tracepoint *format = tracing_data_format_of(recording, event);

	if (!format || !text_equals(format->system, "raw_syscalls"))
		return NOT_A_SYSCALL;
	if (text_equals(format->name, "sys_enter"))
		return SYSCALL_ENTRY;
	return text_equals(format->name, "sys_exit") ? SYSCALL_EXIT : NOT_A_SYSCALL;
}

bool syscall_pairs_check(const struct recording *recording, const char *name, struct error *error)
{
	size_t counts[SYSCALL_EXIT + 1] = { 0 };

	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;
		enum syscall_half half = syscall_half_of(recording, event);

		counts[half]++;
		if (event->has_whole_syscalls)
			return fail(error,
				    "the system calls in %s have been merged already\n"
				    "  Use `plumb report` or `plumb script` on it.",
				    name);
		if (half && (event->attr.freq || event->attr.sample_period > 1))
			return fail(
				error,
				"%s has only a sample of its system calls, so they cannot be paired\n"
				"  Record with `plumb trace record`.",
				name);
	}
	if (counts[SYSCALL_ENTRY] > 1 || counts[SYSCALL_EXIT] > 1)
		return fail(error,
			    "%s has a raw_syscalls event twice, so its calls cannot be paired",
			    name);
	return (counts[SYSCALL_ENTRY] && counts[SYSCALL_EXIT]) ||
	       fail(error,
		    "%s lacks raw_syscalls:sys_enter or raw_syscalls:sys_exit\n"
		    "  Record with `plumb trace record`.",
		    name);
}

struct syscall_pairs *syscall_pairs_new(const struct recording *recording, struct gaps *gaps,
					syscall_abandoned *abandoned, void *context)
{
	struct syscall_pairs *pairs = allocate_zeroed(1, sizeof *pairs);

	pairs->recording = recording;
	pairs->gaps = gaps;
	pairs->abandoned = abandoned;
	pairs->context = context;
	TAILQ_INIT(&pairs->pending);
	return pairs;
}

static struct syscall_fields fields_of(struct syscall_pairs *pairs, const struct event *wanted)
{
	while (pairs->fields.count <= wanted->index) {
		const struct event *event = pairs->recording->events.items[pairs->fields.count];
		const struct tracepoint *format = tracing_data_format_of(pairs->recording, event);
		enum syscall_half half = syscall_half_of(pairs->recording, event);

		array_push(&pairs->fields,
			   (struct syscall_fields){
				   half, tracepoint_find_field(format, "id"),
				   tracepoint_find_field(format,
							 half == SYSCALL_EXIT ? "ret" : "args") });
	}
	return pairs->fields.items[wanted->index];
}

static struct caller *caller_of(struct syscall_pairs *pairs, int32_t pid, int32_t tid)
{
	uint32_t index = map_number(&pairs->caller_by_ids, (uint32_t)pid, (uint32_t)tid,
				    pairs->callers.count);

	if (index == pairs->callers.count) {
		array_push(&pairs->callers, allocate_zeroed(1, sizeof(struct caller)));
		pairs->callers.items[index]->call.slot = index;
	}
	return pairs->callers.items[index];
}

static void add_pending(struct syscall_pairs *pairs, struct caller *caller, struct caller *leader)
{
	caller->is_pending = true;
	TAILQ_INSERT_TAIL(&pairs->pending, caller, by_age);
	LIST_INSERT_HEAD(&leader->pending_threads, caller, in_process);
}

static void remove_pending(struct syscall_pairs *pairs, struct caller *caller)
{
	caller->is_pending = caller->has_changed_program = false;
	TAILQ_REMOVE(&pairs->pending, caller, by_age);
	LIST_REMOVE(caller, in_process);
}

static void abandon(struct syscall_pairs *pairs, struct caller *caller, enum syscall_step why)
{
	if (!caller->is_pending)
		return;
	remove_pending(pairs, caller);
	pairs->abandoned(pairs->context, &caller->call, why);
}

/* After a gap, it may be the exit of a later call of the same kind. */
static bool is_exit_of(const struct syscall_pairs *pairs, const struct caller *caller,
		       const struct sample *sample, int64_t number)
{
	const struct time_span span = { caller->call.entry_time, sample->time };

	/* Threads outside the recorder's namespace share an id. */
	if (!caller->is_pending || sample->tid <= 0 || span.until < span.from ||
	    gaps_touch(pairs->gaps, span))
		return false;
	return number == caller->call.number || number == NUMBER_FORGOTTEN ||
	       caller->has_changed_program;
}

static enum syscall_step add_exit(struct syscall_pairs *pairs, struct caller *caller,
				  const struct sample *sample, struct syscall seen,
				  const struct syscall **call)
{
	if (is_exit_of(pairs, caller, sample, seen.number)) {
		remove_pending(pairs, caller);
		caller->call.exit_time = sample->time;
		caller->call.result = seen.result;
		*call = &caller->call;
		return SYSCALL_RETURNED;
	}
	abandon(pairs, caller, SYSCALL_EXIT_MISSED);
	pairs->lone_exit = seen;
	pairs->lone_exit.exit_time = sample->time;
	*call = &pairs->lone_exit;
	return SYSCALL_RETURNED_UNPAIRED;
}

enum syscall_step syscall_pairs_add_sample(struct syscall_pairs *pairs, const struct sample *sample,
					   const struct syscall **call)
{
	struct syscall_fields fields = fields_of(pairs, sample->event);
	struct syscall seen = { .pid = sample->pid, .tid = sample->tid };

	if (!fields.half || !tracepoint_field_signed(fields.number, sample->raw, 0, &seen.number) ||
	    (fields.half == SYSCALL_EXIT &&
	     !tracepoint_field_signed(fields.values, sample->raw, 0, &seen.result)))
		return SYSCALL_UNRELATED;

	struct caller *caller = caller_of(pairs, sample->pid, sample->tid);

	if (fields.half == SYSCALL_EXIT)
		return add_exit(pairs, caller, sample, seen, call);
	abandon(pairs, caller, SYSCALL_EXIT_MISSED);

	struct cursor values = tracepoint_field_bytes(fields.values, sample->raw);

	for (size_t i = 0; values.left && i < SYSCALL_ARGUMENTS; i++)
		seen.registers[i] = cursor_word(&values, fields.values->item_size);
	seen.entry_time = sample->time;
	seen.slot = caller->call.slot;
	caller->call = seen;
	add_pending(pairs, caller,
		    sample->pid == sample->tid ? caller
					       : caller_of(pairs, sample->pid, sample->pid));
	*call = &caller->call;
	return SYSCALL_ENTERED;
}

/* By now all other threads have ended, and the one in exec has taken over the leader's id. If
 * several seem to be left, there is no telling which it is. */
static void follow_exec(struct syscall_pairs *pairs, struct caller *leader)
{
	struct caller *survivor = LIST_FIRST(&leader->pending_threads);

	if (!survivor)
		return;
	if (LIST_NEXT(survivor, in_process)) {
		while (!LIST_EMPTY(&leader->pending_threads))
			abandon(pairs, LIST_FIRST(&leader->pending_threads), SYSCALL_EXIT_MISSED);
		return;
	}
	if (survivor != leader) {
		struct syscall idle = leader->call;

		leader->call = survivor->call;
		survivor->call = idle;
		leader->is_pending = true;
		TAILQ_INSERT_BEFORE(survivor, leader, by_age);
		LIST_INSERT_BEFORE(survivor, leader, in_process);
		remove_pending(pairs, survivor);
	}
	leader->has_changed_program = true;
}

void syscall_pairs_add_record(struct syscall_pairs *pairs, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	gaps_add_record(pairs->gaps, record);
	if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
	    record_decode_task(record, &task))
		abandon(pairs, caller_of(pairs, task.pid, task.tid), SYSCALL_ENDED_WITH_THREAD);
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm) && comm.is_exec)
		follow_exec(pairs, caller_of(pairs, comm.pid, comm.pid));
}

void syscall_pairs_finish(struct syscall_pairs *pairs)
{
	while (!TAILQ_EMPTY(&pairs->pending)) {
		struct caller *oldest = TAILQ_FIRST(&pairs->pending);
		struct time_span since = { oldest->call.entry_time, UINT64_MAX };

		abandon(pairs, oldest,
			gaps_touch(pairs->gaps, since) ? SYSCALL_EXIT_MISSED
						       : SYSCALL_STILL_RUNNING);
	}
}

void syscall_pairs_free(struct syscall_pairs *pairs)
{
	if (!pairs)
		return;
	array_for_each (caller, &pairs->callers)
		free(*caller);
	array_free(&pairs->callers);
	array_free(&pairs->fields);
	map_free(&pairs->caller_by_ids);
	free(pairs);
}
