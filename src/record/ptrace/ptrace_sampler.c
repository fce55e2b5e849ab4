#include "record/ptrace/ptrace_sampler.h"

#include "base/clock.h"
#include "capture/ptrace/thread_stop.h"

#include <poll.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* A thread runs this many times as long as its stops take, and so does a tick's pause. */
	RUN_PER_STOP = 25,
	PAUSE_PER_TICK = 5,
	/* Waking this process from sleep would add as much again to each stop. */
	LONGEST_SPIN_NS = 60 * 1000,
	/* In its first moments, a forked process may be about to meet its own debugger, or to run a
	 * set-user-ID program. Being traced just then would spoil either. */
	SHORTEST_FORKED_RUN_NS = 1000 * 1000,
	/* Where that is likely, a busy host must not make it seem to be past them. */
	SHORTEST_RUN_BEFORE_EXEC_NS = 20 * 1000 * 1000,
};

static uint64_t now_of(const struct ptrace_sampler *sampler)
{
	return clock_ns(sampler->tree.clock);
}

/* A thread that execs takes over the id, and so the times, of another. */
static uint64_t gain(uint64_t later, uint64_t earlier)
{
	return later > earlier ? later - earlier : 0;
}

static void unwind(struct ptrace_sampler *sampler, struct known_thread *thread,
		   struct held_sample *held, const struct made_sample *made)
{
	struct sample_store *samples = store_samples(sampler->tree.store);

	sample_store_make(samples, held, made);
	if (stop_reason_is_cut(held->stop) && !made->stop &&
	    task_tree_look_for_mappings(&sampler->tree, thread->process))
		sample_store_make(samples, held, made);
}

static void release(struct ptrace_sampler *sampler, const struct held_sample *held,
		    const char *event, struct sample_ending ending)
{
	ending.stored = event ? recording_event_named(sampler->stored, event)
			      : *sampler->stored->events.items;
	ending.time = now_of(sampler);
	if (ending.period)
		sample_store_release(store_samples(sampler->tree.store), held, &ending);
}

/* Most short threads are never seen, and none after its last sample. So a thread's first sample
 * stands for a whole tick. */
static uint64_t weigh(const struct ptrace_sampler *sampler, const struct known_thread *thread)
{
	const struct run_times *seen = &thread->seen;
	uint64_t weight = gain(seen->running, thread->charged.running);
	double share = (double)(seen->running + 1) / (double)(seen->running + seen->queued + 1);
	uint64_t tick = (uint64_t)((double)sampler->tick_length * share);

	return thread->has_been_charged || weight > tick ? weight : tick;
}

/* `state` has no registers if the thread could not be stopped. */
static void take_sample(struct ptrace_sampler *sampler, struct known_thread *thread,
			const struct waiting_thread *state, const struct thread_stop *stop)
{
	struct made_sample made = { sampler->on_cpu, now_of(sampler), .thread = state,
				    .stop = state->has_registers ? STOP_UNKNOWN
								 : STOP_NOT_STOPPED };
	uint64_t queued;

	run_times_read(thread->times_fd, &thread->seen);
	queued = gain(thread->seen.queued, thread->charged.queued);
	unwind(sampler, thread, &sampler->latest, &made);
	made.opened = sampler->off_cpu;
	if (made.opened && queued)
		unwind(sampler, thread, &thread->wait, &made);
	if (stop)
		thread_stop_release(stop);
	release(sampler, &sampler->latest, NULL,
		(struct sample_ending){ .period = weigh(sampler, thread) });
	if (made.opened && queued)
		release(sampler, &thread->wait, RUN_QUEUE_EVENT,
			(struct sample_ending){ .period = queued, .details.is_sum = true });
	thread->wait.record.count = 0;
	thread->charged = thread->seen;
	thread->has_been_charged = true;
}

static void tell_of_lost_privilege(const struct ptrace_sampler *sampler, pid_t pid)
{
	if (geteuid() != 0 && tasks_runs_set_id_program(pid))
		notify(sampler->notices,
		       "process %d started a set-user-ID program just as it was being sampled, so that may lack its privileges\n"
		       "  Run it again, or record as root without --ptrace.",
		       pid);
}

/* One that a busy host has held up must not count for much. */
static void add_cost(struct known_thread *thread, uint64_t cost)
{
	enum { FIRST_COST_NS = 40 * 1000, AVERAGED = 32 };
	uint64_t average = thread->cost ? thread->cost : FIRST_COST_NS;

	thread->cost =
		(average * (AVERAGED - 1) + (cost < 4 * average ? cost : 4 * average)) / AVERAGED;
}

static void attend_to_stop(struct ptrace_sampler *sampler, struct known_thread *thread,
			   const struct thread_stop *stop)
{
	struct waiting_thread state = { .pid = thread->process->pid, .tid = thread->tid };
	uint64_t start = now_of(sampler);

	if (stop->follows_exec) {
		thread->process->read_in_vain_at = 0;
		task_tree_look_for_mappings(&sampler->tree, thread->process);
	}
	if (sampler->is_on && thread_stop_read(&state))
		take_sample(sampler, thread, &state, stop);
	else
		thread_stop_release(stop);
	thread->released_at = now_of(sampler);
	add_cost(thread, thread->released_at - start);
}

static void stop_awaiting(struct ptrace_sampler *sampler, struct known_thread *thread)
{
	sampler->awaited_stops -= thread->is_asked_to_stop;
	thread->is_asked_to_stop = false;
}

static void attend_to_all(struct ptrace_sampler *sampler)
{
	for (struct thread_stop stop; thread_stop_next(&stop);) {
		struct known_thread *thread = task_tree_find(&sampler->tree, stop.tid);

		if (stop.follows_exec)
			tell_of_lost_privilege(sampler, stop.tid);
		/* It was in its exit, which takes time too. */
		if (thread && thread->is_asked_to_stop && stop.has_ended && sampler->is_on)
			take_sample(sampler, thread,
				    &(struct waiting_thread){ .pid = thread->process->pid,
							      .tid = thread->tid },
				    NULL);
		if (thread)
			stop_awaiting(sampler, thread);
		if (stop.has_ended && stop.tid == sampler->workload->pid)
			workload_wait(sampler->workload);
		else if (stop.has_ended)
			waitpid(stop.tid, NULL, WNOHANG | __WALL);
		else if (thread)
			attend_to_stop(sampler, thread, &stop);
		else
			thread_stop_release(&stop);
	}
}

/* If it shares this CPU, it needs that to stop. */
static void await_stop(struct ptrace_sampler *sampler, struct known_thread *thread)
{
	thread->is_asked_to_stop = true;
	sampler->awaited_stops++;
	for (uint64_t end = now_of(sampler) + LONGEST_SPIN_NS;; sched_yield()) {
		attend_to_all(sampler);
		if (!thread->is_asked_to_stop || now_of(sampler) > end)
			return;
	}
}

static void sample_running(struct ptrace_sampler *sampler, struct known_thread *thread)
{
	const struct known_process *process = thread->process;
	uint64_t shortest =
		process->starts_programs ? SHORTEST_RUN_BEFORE_EXEC_NS : SHORTEST_FORKED_RUN_NS;
	bool is_delicate = process->helped || process->helper_count ||
			   (process->is_forked && thread->tid == process->pid &&
			    thread->seen.running < shortest);

	if (!is_delicate && thread_stop_request(thread->tid))
		await_stop(sampler, thread);
	else
		take_sample(sampler, thread,
			    &(struct waiting_thread){ .pid = process->pid, .tid = thread->tid },
			    NULL);
}

/* A blocked thread is not stopped, as that would wake it. */
static void begin_wait(struct ptrace_sampler *sampler, struct known_thread *thread)
{
	struct waiting_thread state = { .pid = thread->process->pid, .tid = thread->tid };
	struct run_times after;

	if (!tasks_read_blocked_thread(&state))
		state.pc = 0;
	thread->blocked_since = now_of(sampler);
	thread->cause = state.cause;
	unwind(sampler, thread, &thread->wait,
	       &(struct made_sample){ sampler->off_cpu, thread->blocked_since, .thread = &state,
				      .stop = state.pc ? STOP_UNKNOWN : STOP_WAIT_UNSEEN });
	if (run_times_read(thread->times_fd, &after) && after.turns == thread->seen.turns)
		return;
	/* It has run meanwhile, so its stack may have been changing. */
	state.pc = 0;
	unwind(sampler, thread, &thread->wait,
	       &(struct made_sample){ sampler->off_cpu, thread->blocked_since, .thread = &state,
				      .stop = STOP_WAIT_UNSEEN });
}

/* `queued` is the part of it that was for a CPU. */
static void end_wait(struct ptrace_sampler *sampler, struct known_thread *thread, uint64_t queued,
		     bool is_unfinished)
{
	if (!thread->wait.record.count)
		return;
	sample_store_note_time(store_samples(sampler->tree.store), thread->blocked_since);
	release(sampler, &thread->wait, OFF_CPU_EVENT,
		(struct sample_ending){
			.period = gain(now_of(sampler), thread->blocked_since + queued),
			.details = { .cause = thread->cause, .is_unfinished = is_unfinished } });
	thread->wait.record.count = 0;
}

static bool are_equal(const struct run_times *a, const struct run_times *b)
{
	return a->turns == b->turns && a->running == b->running;
}

static void look_at(struct ptrace_sampler *sampler, struct known_thread *thread)
{
	const struct run_times before = thread->seen;
	struct task_activity activity = { .state = 'X' };
	bool exists = run_times_read(thread->times_fd, &thread->seen);
	bool is_known = !thread->was_runnable && (!sampler->off_cpu || thread->wait.record.count);

	if (exists && !sampler->is_on) {
		thread->charged = thread->seen;
		thread->has_been_charged = true;
		return;
	}
	if (exists && are_equal(&before, &thread->seen) && (is_known || thread->is_asked_to_stop))
		return;
	end_wait(sampler, thread, gain(thread->seen.queued, before.queued), false);
	if (exists)
		task_activity_read(thread->tid, &sampler->text, &activity);
	if (activity.state == 'X' || activity.state == 'Z') {
		stop_awaiting(sampler, thread);
		task_tree_end_thread(&sampler->tree, thread);
		return;
	}
	thread->was_runnable = activity.state == 'R';

	bool is_due = thread->was_runnable && !are_equal(&thread->charged, &thread->seen) &&
		      now_of(sampler) - thread->released_at >= RUN_PER_STOP * thread->cost;

	if (thread->is_asked_to_stop || !(is_due || (sampler->off_cpu && !thread->was_runnable)))
		return;
	task_tree_refresh(&sampler->tree, thread, &activity);
	if (is_due)
		sample_running(sampler, thread);
	else
		begin_wait(sampler, thread);
}

/* The pauses vary, so that ticks do not keep step with the program. */
static void tick(struct ptrace_sampler *sampler)
{
	uint64_t start = now_of(sampler), cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	task_tree_update(&sampler->tree);
	array_for_each (thread, &sampler->tree.threads)
		look_at(sampler, *thread);

	uint64_t least = PAUSE_PER_TICK * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_time);

	/* Opening a binary takes long, but only once. */
	least = least < 2 * sampler->tick_length ? least : 2 * sampler->tick_length;
	sampler->tick_length = least > sampler->interval ? least : sampler->interval;
	sampler->random = hash_mix(sampler->random + start);
	sampler->next_tick = start + sampler->tick_length * 3 / 4 +
			     sampler->random % (sampler->tick_length / 2 + 1);
}

bool ptrace_sampler_wait(struct ptrace_sampler *sampler, int wake_fd, int other_fd, int timeout_ms)
{
	struct pollfd fds[] = { { wake_fd, POLLIN, 0 }, { other_fd, POLLIN, 0 } };
	uint64_t left = gain(sampler->next_tick, now_of(sampler)),
		 most = (uint64_t)timeout_ms * NS_PER_MS;

	left = left < most ? left : most;
	return ppoll(fds, COUNT_OF(fds),
		     &(struct timespec){ (time_t)(left / NS_PER_SECOND),
					 (long)(left % NS_PER_SECOND) },
		     NULL) > 0 &&
	       fds[0].revents & POLLIN;
}

void ptrace_sampler_work(struct ptrace_sampler *sampler)
{
	attend_to_all(sampler);
	if (now_of(sampler) >= sampler->next_tick)
		tick(sampler);
}

void ptrace_sampler_end_waits(struct ptrace_sampler *sampler)
{
	array_for_each (thread, &sampler->tree.threads)
		end_wait(sampler, *thread, 0, true);
}

/* A thread that is in a long call of the kernel's is let go when this process ends. */
void ptrace_sampler_stop(struct ptrace_sampler *sampler)
{
	uint64_t end = now_of(sampler) + NS_PER_SECOND;

	sampler->is_on = false;
	ptrace_sampler_end_waits(sampler);
	for (; sampler->awaited_stops && now_of(sampler) < end; poll(NULL, 0, 1))
		attend_to_all(sampler);
}

void ptrace_sampler_free(struct ptrace_sampler *sampler)
{
	task_tree_free(&sampler->tree);
	array_free(&sampler->latest.record);
	array_free(&sampler->text);
}
