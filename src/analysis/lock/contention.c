#include "analysis/lock/contention.h"

#include "machine/locations/variables.h"
#include "perfdata/tracing_data.h"

#include <linux/futex.h>

enum { SPIN = 1, READ = 2, WRITE = 4, RT = 8, PER_CPU = 16, MUTEX = 32 };
enum { LOCK_PI2 = 13, MOST_NESTED = 16 };

static const struct {
	uint64_t flags;
	const char *name;
} types[] = {
	{ 0, "semaphore" },
	{ SPIN, "spinlock" },
	{ SPIN | READ, "rwlock:R" },
	{ SPIN | WRITE, "rwlock:W" },
	{ READ, "rwsem:R" },
	{ WRITE, "rwsem:W" },
	{ RT, "rt-mutex" },
	{ RT | READ, "rwlock-rt:R" },
	{ RT | WRITE, "rwlock-rt:W" },
	{ PER_CPU | READ, "pcpu-sem:R" },
	{ PER_CPU | WRITE, "pcpu-sem:W" },
	{ MUTEX, "mutex" },
	{ MUTEX | SPIN, "mutex" },
	{ UINT64_MAX, FUTEX_TYPE },
	{ UINT64_MAX, CONDITION_TYPE },
};

struct lock_format {
	enum { OTHER, LOCK_BEGIN, LOCK_END, FUTEX_ENTER, FUTEX_EXIT } kind;
	const struct tracepoint_field *address, *number; /* its flags, operation or result */
};

struct open_wait {
	struct contention_key key;
	uint64_t start;
};

/* An interrupt, or the lock's own code, may wait for another lock meanwhile. */
struct waiter {
	ARRAY(struct open_wait) waits;
};

bool lock_type_matches(const char *type, const char *chosen)
{
	if (text_equals(chosen, "rtmutex") || text_equals(chosen, "percpu-rwmem"))
		chosen = *chosen == 'r' ? "rt-mutex" : "pcpu-sem";
	return text_starts_with(type, chosen) && strchr(":", type[strlen(chosen)]);
}

bool lock_type_exists(const char *chosen)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (lock_type_matches(types[i].name, chosen))
			return true;
	return false;
}

static const char *type_with_flags(uint64_t flags)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (types[i].flags == (flags & (2 * MUTEX - 1)))
			return types[i].name;
	return "unknown";
}

void lock_totals_add(struct lock_totals *sum, const struct lock_totals *more)
{
	if (more->acquired && (!sum->acquired || more->shortest < sum->shortest))
		sum->shortest = more->shortest;
	sum->longest = more->longest > sum->longest ? more->longest : sum->longest;
	sum->contended += more->contended;
	sum->acquired += more->acquired;
	sum->total += more->total;
}

static struct lock_format format_of(const struct recording *recording, const struct event *event)
{
	static const char *const kinds[][3] = {
		[LOCK_BEGIN] = { LOCK_BEGIN_EVENT, "lock_addr", "flags" },
		[LOCK_END] = { LOCK_END_EVENT, "lock_addr", "ret" },
		[FUTEX_ENTER] = { FUTEX_ENTER_EVENT, "uaddr", "op" },
		[FUTEX_EXIT] = { FUTEX_EXIT_EVENT, "", "ret" },
	};
	const struct tracepoint *tracepoint = tracing_data_format_of(recording, event);

	for (unsigned kind = LOCK_BEGIN; tracepoint && tracepoint->name && kind <= FUTEX_EXIT;
	     kind++)
		if (text_equals(tracepoint->name, strchr(kinds[kind][0], ':') + 1))
			return (struct lock_format){
				kind, tracepoint_find_field(tracepoint, kinds[kind][1]),
				tracepoint_find_field(tracepoint, kinds[kind][2])
			};
	return (struct lock_format){ .kind = OTHER };
}

/* `thread` is NULL for the kernel's. */
static uint32_t lock_at(struct contention *contention, const struct thread *thread,
			uint64_t address)
{
	const struct process *process = thread ? thread->process : NULL;
	uint32_t *index = map_slot(&contention->lock_by_address, address,
				   process ? (uint32_t)process->pid : 0);

	if (*index == MAP_ABSENT || contention->locks.items[*index].process != process) {
		*index = (uint32_t)contention->locks.count;
		array_push(&contention->locks,
			   (struct lock){ address, process,
					  thread ? machine_thread(process->machine, thread->pid,
								  thread->pid)
							   ->comm
						 : "",
					  .released_by = NO_STACK });
	}
	return *index;
}

/* Each CPU has an idle thread of its own, and all have the id 0. */
static struct waiter *waiter_of(struct contention *contention, const struct sample *sample)
{
	uint32_t index =
		map_number(&contention->waiter_by_thread, (uint32_t)sample->tid,
			   sample->tid > 0 ? 0 : (uint32_t)sample->cpu, contention->waiters.count);

	array_grow_zeroed(&contention->waiters, index + (size_t)1);
	return &contention->waiters.items[index];
}

static uint32_t keep_stack(struct contention *contention, struct stack stack)
{
	return stack.count ? intern(&contention->stacks, stack.locations,
				    stack.count * sizeof *stack.locations)
			   : NO_STACK;
}

static bool is_locking_function(const char *name)
{
	static const char *const starts[] = {
		"raw_spin_lock",    "raw_read_lock",  "raw_write_lock",	  "do_raw_",
		"pv_queued_",	    "native_queued_", "queued_",	  "mutex_lock",
		"mutex_optimistic", "ww_mutex",	      "rwsem_",		  "down",
		"percpu_down",	    "percpu_rwsem",   "rt_mutex",	  "rt_spin_lock",
		"rt_read_lock",	    "rt_write_lock",  "rwbase_",	  "osq_",
		"perf_trace_",	    "traceiter_",     "trace_contention",
	};

	name += strspn(name, "_");
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(name, starts[i]))
			return true;
	return false;
}

static uint32_t kernel_caller(const struct contention *contention, struct stack stack)
{
	const struct locations *locations = contention->session->locations;

	for (size_t i = 0; i + contention->skipped_frames < stack.count; i++) {
		const char *name =
			locations_symbol(locations, &locations->all.items[stack.locations[i]]);

		if (!name || !is_locking_function(name))
			return stack.locations[i + contention->skipped_frames];
	}
	return NO_STACK;
}

static void add_wait(struct contention *contention, const struct open_wait *wait,
		     const struct sample *end)
{
	uint64_t length = end && end->time > wait->start ? end->time - wait->start : 0;

	if (end && gaps_touch(&contention->gaps, (struct time_span){ wait->start, end->time })) {
		contention->unsure++;
		return;
	}

	uint32_t index = intern(&contention->keys, &wait->key, sizeof wait->key);
	struct lock *lock = &contention->locks.items[wait->key.lock];

	if (!lock->name)
		lock->name = variable_at(contention->session->machine, lock->process, lock->address,
					 &contention->names);
	array_grow_zeroed(&contention->totals, index + (size_t)1);
	lock_totals_add(&contention->totals.items[index],
			&(struct lock_totals){ 1, end != NULL, length, length, length });
}

static struct open_wait *find_wait(const struct waiter *waiter, uint32_t lock)
{
	array_for_each (wait, &waiter->waits)
		if (wait->key.lock == lock)
			return wait;
	return NULL;
}

static struct open_wait *begin_wait(struct contention *contention, struct waiter *waiter,
				    const struct resolved_sample *resolved, uint32_t lock,
				    struct stack stack)
{
	struct open_wait *wait = array_extend(&waiter->waits, 1);

	memset(wait, 0, sizeof *wait);
	wait->key.thread = resolved->thread;
	wait->key.lock = lock;
	wait->key.stack = keep_stack(contention, stack);
	wait->key.caller = wait->key.releaser = NO_STACK;
	wait->start = resolved->sample.time;
	return wait;
}

/* A mutex begins once to spin, and again to sleep. */
static void add_kernel_event(struct contention *contention, const struct resolved_sample *resolved,
			     bool is_begin, uint64_t address, uint64_t flags)
{
	struct waiter *waiter = waiter_of(contention, &resolved->sample);
	uint32_t lock = lock_at(contention, NULL, address);
	struct open_wait *wait = find_wait(waiter, lock);

	if (wait &&
	    (!is_begin || gaps_touch(&contention->gaps,
				     (struct time_span){ wait->start, resolved->sample.time }))) {
		add_wait(contention, wait, &resolved->sample);
		*wait = waiter->waits.items[--waiter->waits.count];
		wait = NULL;
	}
	if (!is_begin || wait || waiter->waits.count >= MOST_NESTED)
		return;

	struct stack stack = session_stack(contention->session, resolved);

	wait = begin_wait(contention, waiter, resolved, lock, stack);
	wait->key.type = type_with_flags(flags);
	wait->key.caller = kernel_caller(contention, stack);
}

static void end_futex_wait(struct contention *contention, const struct sample *sample,
			   bool has_ended, bool was_woken)
{
	struct waiter *waiter = waiter_of(contention, sample);

	array_for_each (wait, &waiter->waits) {
		const struct lock *lock = &contention->locks.items[wait->key.lock];

		if (!lock->process)
			continue;
		if (was_woken && lock->released_at >= wait->start)
			wait->key.releaser = lock->released_by;
		if (has_ended)
			add_wait(contention, wait, sample);
		else
			contention->unsure++;
		*wait = waiter->waits.items[--waiter->waits.count];
		return;
	}
}

static void add_futex_call(struct contention *contention, const struct resolved_sample *resolved,
			   uint64_t address, uint64_t operation)
{
	unsigned command = (unsigned)operation & 0x7f;
	bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
		     command == FUTEX_LOCK_PI || command == LOCK_PI2 ||
		     command == FUTEX_WAIT_REQUEUE_PI;
	struct stack stack = session_stack(contention->session, resolved);
	uint32_t lock = lock_at(contention, resolved->thread, address);

	end_futex_wait(contention, &resolved->sample, false, false);
	if (!waits && command != FUTEX_TRYLOCK_PI) {
		contention->locks.items[lock].released_at = resolved->sample.time;
		contention->locks.items[lock].released_by = keep_stack(contention, stack);
	}
	if (!waits)
		return;

	struct open_wait *wait = begin_wait(contention, waiter_of(contention, &resolved->sample),
					    resolved, lock, stack);
	struct stack_reading reading = { NO_STACK, CAUSE_LOCK };

	if (stack.count)
		reading = session_read_stack(contention->session, stack, CAUSE_LOCK);
	wait->key.caller = reading.place;
	wait->key.type = types[COUNT_OF(types) - (reading.cause == CAUSE_LOCK ? 2 : 1)].name;
}

static void add_sample(struct contention *contention, const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	uint64_t address, number;

	if (sample->event->index >= contention->formats.count)
		return;

	const struct lock_format *format = &contention->formats.items[sample->event->index];
	bool has_address = tracepoint_field_unsigned(format->address, sample->raw, 0, &address);

	if (!tracepoint_field_unsigned(format->number, sample->raw, 0, &number))
		return;
	if (format->kind == FUTEX_EXIT)
		end_futex_wait(contention, sample, true, number == 0);
	else if (has_address && format->kind == FUTEX_ENTER)
		add_futex_call(contention, resolved, address, number);
	else if (has_address)
		add_kernel_event(contention, resolved, format->kind == LOCK_BEGIN, address, number);
}

bool contention_read(struct contention *contention, struct error *error)
{
	const struct recording *recording = contention->session->recording;
	struct resolved_sample resolved;
	enum read_result result;

	array_for_each (event, &recording->events) {
		array_push(&contention->formats, format_of(recording, *event));
		contention->has_kernel_locks |=
			array_last(&contention->formats)->kind == LOCK_BEGIN;
		contention->has_futexes |= array_last(&contention->formats)->kind == FUTEX_ENTER;
	}
	if (!contention->has_kernel_locks && !contention->has_futexes)
		return fail(error,
			    "the recording has neither " LOCK_BEGIN_EVENT " nor " FUTEX_ENTER_EVENT
			    "\n  Record with `plumb lock record`.");
	session_add_stage(contention->session, gaps_stage(&contention->gaps));
	while ((result = session_next(contention->session, &resolved, error)) == READ_ONE)
		add_sample(contention, &resolved);
	array_for_each (waiter, &contention->waiters)
		array_for_each (wait, &waiter->waits)
			add_wait(contention, wait, NULL);
	return result == READ_END;
}

void contention_free(struct contention *contention)
{
	array_for_each (waiter, &contention->waiters)
		array_free(&waiter->waits);
	array_free(&contention->waiters);
	array_free(&contention->locks);
	array_free(&contention->totals);
	array_free(&contention->formats);
	interner_free(&contention->keys);
	interner_free(&contention->stacks);
	map_free(&contention->lock_by_address);
	map_free(&contention->waiter_by_thread);
	gaps_free(&contention->gaps);
	arena_free(&contention->names);
}
