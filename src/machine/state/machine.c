#include "machine/state/machine.h"

#include "base/process_memory.h"
#include "base/text.h"
#include "machine/state/machine_maps.h"

#include <inttypes.h>
#include <stdio.h>

/* A thread is still sampled for a moment after it has ended. */
enum { SWEEPS_AFTER_END = 2 };

void machine_note_change(struct machine *machine, struct mappings *mappings)
{
	mappings->version = ++machine->latest_version;
}

struct machine *machine_new(struct catalog *catalog, const struct recording *recording)
{
	struct machine *machine = allocate_zeroed(1, sizeof *machine);

	machine->catalog = catalog;
	machine->era = 1;
	machine->recording = recording;
	recorded_symbols_start(&machine->recorded_symbols, recording,
			       catalog->settings.keep_mangled);
	machine_note_change(machine, &machine->modules);
	return machine;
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
static void note_outsider(struct machine *machine)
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

static void apply_fork(struct machine *machine, const struct task_record *task, uint16_t misc)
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

static void apply_comm(struct machine *machine, const struct comm_record *comm)
{
	struct thread *thread = machine_thread(machine, comm->pid, comm->tid);
	struct arena scratch = { 0 };

	if (!comm->pid) {
		if (!text_starts_with(comm->name, "swapper"))
			note_outsider(machine);
		return;
	}
	thread->comm = intern_text(&machine->comms, text_printable(&scratch, comm->name));
	thread->is_named = true;
	thread->sweeps_left = 0; /* by exec, another thread takes over an ended leader's id */
	arena_free(&scratch);
	if (comm->is_exec)
		apply_exec(machine, thread->process);
}

static bool apply_cgroup(struct machine *machine, const struct record *record)
{
	struct cgroup_record cgroup;

	if (!record_decode_cgroup(record, &cgroup))
		return false;

	const char *path = text_printable(&machine->cgroups.arena, cgroup.path);

	*map_slot(&machine->cgroup_by_id, cgroup.id, 0) =
		intern(&machine->cgroups, path, strlen(path));
	return true;
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	uint32_t index = map_get(&machine->cgroup_by_id, id, 0);

	return index == MAP_ABSENT ? NULL : machine->cgroups.values.items[index].bytes;
}

static bool apply_namespaces(struct machine *machine, const struct record *record)
{
	struct namespaces_record namespaces;
	char text[48];

	if (!record_decode_namespaces(record, &namespaces))
		return false;
	snprintf(text, sizeof text, "%" PRIu64 "/%#" PRIx64, namespaces.all[CGROUP_NS_INDEX].device,
		 namespaces.all[CGROUP_NS_INDEX].inode);
	machine_thread(machine, namespaces.pid, namespaces.tid)->cgroup_namespace =
		intern_text(&machine->cgroups, text);
	return true;
}

bool machine_apply(struct machine *machine, const struct record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapped_file file;
	struct comm_record comm;
	struct task_record task;
	struct kernel_symbol_record symbol;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!record_decode_mmap(record, &file))
			return false;
		if (mode == PERF_RECORD_MISC_USER && !file.pid)
			note_outsider(machine);
		else if (mode != PERF_RECORD_MISC_GUEST_KERNEL &&
			 mode != PERF_RECORD_MISC_GUEST_USER)
			machine_map(machine, &file);
		return true;
	case PERF_RECORD_COMM:
		if (!record_decode_comm(record, &comm))
			return false;
		apply_comm(machine, &comm);
		return true;
	case PERF_RECORD_FORK:
		if (!record_decode_task(record, &task))
			return false;
		apply_fork(machine, &task, record->misc);
		return true;
	case PERF_RECORD_EXIT:
		if (record_decode_task(record, &task) && task.pid &&
		    find_thread(machine, task.pid, task.tid))
			end_thread(machine, find_thread(machine, task.pid, task.tid));
		return true;
	case PERF_RECORD_CGROUP:
		return apply_cgroup(machine, record);
	case PERF_RECORD_NAMESPACES:
		return apply_namespaces(machine, record);
	case PERF_RECORD_LOST:
		machine_forget_contested(machine);
		return true;
	case PERF_RECORD_KSYMBOL:
		if (!record_decode_kernel_symbol(record, &symbol))
			return false;
		machine_apply_kernel_symbol(machine, &symbol);
		return true;
	default:
		return true;
	}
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

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	array_for_each (process, &machine->processes)
		free_process(*process);
	array_for_each (thread, &machine->threads)
		free(*thread);
	recorded_symbols_free(&machine->recorded_symbols);
	array_free(&machine->named_code.pending);
	array_free(&machine->contested);
	mappings_clear(&machine->modules);
	array_free(&machine->processes);
	array_free(&machine->threads);
	array_free(&machine->recorded_ids);
	map_free(&machine->thread_by_tid);
	interner_free(&machine->comms);
	interner_free(&machine->cgroups);
	map_free(&machine->cgroup_by_id);
	data_files_free(&machine->data_files);
	interner_free(&machine->recorded_paths);
	free(machine);
}
