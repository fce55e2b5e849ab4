#include "machine/state/machine_tasks.h"

#include "base/process_memory.h"
#include "base/text.h"
#include "machine/state/generated_code.h"

#include <stdio.h>

/* A thread is still sampled for a moment after it has ended. */
enum { SWEEPS_AFTER_END = 2 };

void machine_note_change(struct machine *machine, struct mappings *mappings)
{
	mappings->version = ++machine->latest_version;
}

static struct process *add_process(struct machine *machine, int32_t pid)
{
	struct process *process = allocate_zeroed(1, sizeof *process);

	*process = (struct process){ .machine = machine, .pid = pid, .jit_time = UINT64_MAX };
	machine_note_change(machine, &process->mappings);
	array_push(&machine->processes, process);
	return process;
}

/* `comm` may be NULL. */
static struct thread *add_thread(struct machine *machine, int32_t pid, int32_t tid,
				 struct process *process, const char *comm)
{
	struct thread *thread = allocate_zeroed(1, sizeof *thread);
	char name[16];

	if (!comm)
		snprintf(name, sizeof name, ":%d", tid);
	*thread = (struct thread){
		.pid = pid,
		.tid = tid,
		.comm = comm ? comm : intern_text(&machine->comms, tid ? name : "swapper"),
		.is_named = comm,
		.process = process,
	};

	uint32_t *index = map_slot(&machine->thread_by_tid, (uint32_t)tid, 0);

	if (*index != MAP_ABSENT)
		machine->threads.items[*index]->sweeps_left = SWEEPS_AFTER_END;
	*index = (uint32_t)machine->threads.count;
	array_push(&machine->threads, thread);
	return thread;
}

static struct thread *find_thread(const struct machine *machine, int32_t pid, int32_t tid)
{
	uint32_t index = map_get(&machine->thread_by_tid, (uint32_t)tid, 0);
	struct thread *thread = index == MAP_ABSENT ? NULL : machine->threads.items[index];

	/* In another process, it is an earlier thread whose id has been reused. */
	return thread && (thread->pid == pid || pid == -1) ? thread : NULL;
}

static struct thread *main_thread(struct machine *machine, int32_t pid)
{
	struct thread *thread = find_thread(machine, pid, pid);

	return thread ? thread : add_thread(machine, pid, pid, add_process(machine, pid), NULL);
}

struct process *machine_find_process(const struct machine *machine, int32_t pid)
{
	const struct thread *thread = find_thread(machine, pid, pid);

	return thread ? thread->process : NULL;
}

static void end_thread(struct machine *machine, struct thread *thread)
{
	thread->sweeps_left = SWEEPS_AFTER_END;
	thread->process->may_lack_memory |= thread->pid == thread->tid;
	machine->has_ended_threads = true;
}

/* No mapping or name that such a task has given itself holds for the others. */
void machine_note_outsider(struct machine *machine)
{
	main_thread(machine, 0)->comm = intern_text(&machine->comms, OUTSIDE_TASKS);
}

struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	struct thread *thread = find_thread(machine, pid, tid);

	if (thread)
		return thread;
	thread = main_thread(machine, pid);
	return pid == tid ? thread : add_thread(machine, pid, tid, thread->process, NULL);
}

void machine_apply_fork(struct machine *machine, const struct task_record *task, uint16_t misc)
{
	if (!task->pid)
		return;

	const struct thread *parent = machine_thread(machine, task->parent_pid, task->parent_tid);
	struct process *process = task->pid == task->tid ? add_process(machine, task->pid)
							 : main_thread(machine, task->pid)->process;
	struct thread *child = add_thread(machine, task->pid, task->tid, process,
					  parent->is_named ? parent->comm : NULL);

	child->parent_tid = task->parent_tid;
	/* perf sets this bit when it describes a process that was already running. */
	if (task->pid == task->tid && !(misc & PERF_RECORD_MISC_FORK_EXEC)) {
		mappings_copy(&process->mappings, &parent->process->mappings);
		mappings_copy(&process->data, &parent->process->data);
		process->program = parent->process->program;
		runtimes_share(&process->runtimes, &parent->process->runtimes);
	}
	/* The version stands for the names of generated code too. */
	if (parent->process->jitdump || parent->process->named_code.root)
		machine_note_change(machine, &process->mappings);
}

void machine_set_jitdump(struct machine *machine, struct process *process, struct binary *jitdump)
{
	machine_note_change(machine, &process->mappings);
	generated_code_forget(process);
	if (process->jitdump)
		process->jitdump->users--;
	if (jitdump)
		jitdump->users++;
	process->jitdump = jitdump;
	process->jit_loads_applied = 0;
	mappings_clear(&process->jit_functions);
}

static void forget_old_program(struct process *process)
{
	if (process->before_exec)
		mappings_clear(&process->before_exec->mappings);
	process->before_exec = NULL;
}

static void unmap_all(struct machine *machine, struct process *process)
{
	mappings_clear(&process->mappings);
	mappings_clear(&process->data);
	mappings_clear(&process->named_code);
	runtimes_clear(&process->runtimes);
	array_free(&process->deferred_mappings);
	process->was_asked_for_root = false;
	machine_set_jitdump(machine, process, NULL);
}

static void apply_exec(struct machine *machine, struct process *process)
{
	forget_old_program(process);
	/* A recorder has the registers, by which the walker tells that exec is not over. */
	if (!machine->catalog->settings.live && process->mappings.root) {
		process->before_exec = add_process(machine, process->pid);
		process->before_exec->mappings = process->mappings;
		process->mappings = (struct mappings){ 0 };
	}
	unmap_all(machine, process);
	process->may_lack_memory = process->awaits_program = true;
}

void machine_apply_comm(struct machine *machine, const struct comm_record *comm)
{
	struct thread *thread = machine_thread(machine, comm->pid, comm->tid);
	struct arena scratch = { 0 };

	if (!comm->pid) {
		if (!text_starts_with(comm->name, "swapper"))
			machine_note_outsider(machine);
		return;
	}
	thread->comm = intern_text(&machine->comms, text_printable(&scratch, comm->name));
	thread->is_named = true;
	thread->sweeps_left = 0; /* by exec, another thread takes over an ended leader's id */
	arena_free(&scratch);
	if (comm->is_exec)
		apply_exec(machine, thread->process);
}

void machine_apply_exit(struct machine *machine, const struct task_record *task)
{
	struct thread *thread = task->pid ? find_thread(machine, task->pid, task->tid) : NULL;

	if (thread)
		end_thread(machine, thread);
}

struct thread *machine_thread_of_sample(struct machine *machine, const struct sample *sample)
{
	struct thread *thread = machine_thread(machine, sample->pid, sample->tid);

	if (thread->process->before_exec && !sample_in_kernel(sample))
		forget_old_program(thread->process);
	if (thread->sweeps_left) /* freeing a large process takes long */
		end_thread(machine, thread);
	return thread;
}

static void free_process(struct process *process)
{
	unmap_all(process->machine, process);
	free(process);
}

void machine_keep_thread(const struct thread *thread)
{
	if (thread)
		((struct thread *)thread)->is_kept = true;
}

void machine_end_vanished(struct machine *machine)
{
	array_for_each (thread, &machine->threads)
		if (!(*thread)->sweeps_left && (*thread)->tid > 0 &&
		    !process_exists((*thread)->tid))
			end_thread(machine, *thread);
}

/* A leader that has ended stays while its other threads do, since it is how they find their
 * process.
 */
void machine_forget_ended(struct machine *machine)
{
	size_t threads = 0, processes = 0;

	array_for_each (entry, &machine->threads) {
		const struct thread *thread = *entry;

		thread->process->is_running |= thread->sweeps_left != 1;
		thread->process->is_in_use |= thread->sweeps_left != 1 || thread->is_kept;
	}
	map_free(&machine->thread_by_tid);
	machine->has_ended_threads = false;
	array_for_each (entry, &machine->threads) {
		struct thread *thread = *entry;
		struct process *before_exec = thread->process->before_exec;

		if (thread->sweeps_left == 1 && !thread->is_kept &&
		    !(thread->pid == thread->tid && thread->process->is_in_use)) {
			free(thread);
			continue;
		}
		thread->is_kept = false;
		if (thread->sweeps_left > 1) {
			thread->sweeps_left--;
			machine->has_ended_threads = true;
		}
		if (before_exec)
			before_exec->is_in_use = before_exec->is_running = true;
		*map_slot(&machine->thread_by_tid, (uint32_t)thread->tid, 0) = (uint32_t)threads;
		machine->threads.items[threads++] = thread;
	}
	array_for_each (entry, &machine->processes) {
		struct process *process = *entry;

		if (!process->is_in_use) {
			free_process(process);
			continue;
		}
		if (!process->is_running)
			unmap_all(machine, process);
		process->is_in_use = process->is_running = false;
		machine->processes.items[processes++] = process;
	}
	machine->threads.count = threads;
	machine->processes.count = processes;
}

void machine_forget_names(struct machine *machine)
{
	struct interner old = machine->comms;

	machine->comms = (struct interner){ 0 };
	array_for_each (thread, &machine->threads)
		(*thread)->comm = intern_text(&machine->comms, (*thread)->comm);
	interner_free(&old);
}

void machine_free_tasks(struct machine *machine)
{
	array_for_each (process, &machine->processes)
		free_process(*process);
	array_for_each (thread, &machine->threads)
		free(*thread);
	array_free(&machine->processes);
	array_free(&machine->threads);
	map_free(&machine->thread_by_tid);
}
