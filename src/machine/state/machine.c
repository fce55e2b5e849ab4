#include "machine/state/machine.h"

#include "base/process_memory.h"
#include "base/text.h"
#include "binary/symbols/symbolize.h"
#include "machine/state/generated_code.h"

#include <inttypes.h>
#include <stdio.h>

/* In the protection of a mapping whose symbols have addresses in memory, not in its file. */
enum { SIMPLEPERF_COMPILED_CODE = 0x4000 };

/* A thread is still sampled for a moment after it has ended. */
enum { SWEEPS_AFTER_END = 2 };

/* Where one binary has taken the place of another. */
struct contested {
	int32_t pid;
	uint64_t address;
};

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

static void set_jitdump(struct machine *machine, struct process *process, struct binary *jitdump)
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

void machine_load_jit_functions(struct machine *machine, struct process *process, uint64_t time)
{
	if (!process->jitdump || machine->catalog->settings.live)
		return;

	const struct jit_loads *loads = symbols_jit_loads(process->jitdump);

	if (process->named_code.root)
		process->jitdump->problem = NULL;
	process->jit_time = time;
	for (; process->jit_loads_applied < loads->count; process->jit_loads_applied++) {
		const struct jit_load *load = &loads->items[process->jit_loads_applied];

		if (load->time > time)
			return;
		mappings_add(&process->jit_functions,
			     (struct mapping){ load->address, load->address + load->size,
					       load->offset - load->address, process->jitdump });
		machine_note_change(machine, &process->mappings);
	}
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
	set_jitdump(machine, process, NULL);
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
	process->may_be_in_exec = process->awaits_program = true;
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

/* The id that the recording's table gives for a path, or none. A pipe's table grows as it is read.
 */
static struct build_id recorded_id(struct machine *machine, const char *path)
{
	const struct recording *recording = machine->recording;

	while (machine->recorded_binaries_seen < recording->binaries.count) {
		const struct recorded_binary *binary =
			&recording->binaries.items[machine->recorded_binaries_seen++];
		/* perf lists a kernel under the path of its vmlinux, if it found one. */
		bool is_kernel =
			binary->in_kernel && *binary->path != '[' && !strstr(binary->path, ".ko");
		const char *name = is_kernel ? KERNEL_NAME : binary->path;

		if (intern(&machine->recorded_paths, name, strlen(name)) ==
		    machine->recorded_ids.count)
			array_push(&machine->recorded_ids, binary->build_id);
	}

	uint32_t index =
		interner_find(&machine->recorded_paths, path, path_significant_length(path));

	return index == MAP_ABSENT ? (struct build_id){ 0 } : machine->recorded_ids.items[index];
}

/* plumb's recorder has looked at the process, and says what is mapped. For perf's recordings there
 * are only these two rules. */
static void add_recorded_by_perf(struct machine *machine, struct process *process,
				 struct mapping mapping)
{
	const struct mapping *found =
		mappings_overlapping(&process->mappings, mapping.start, mapping.end);
	struct mapping old = found ? *found : (struct mapping){ 0 };

	mappings_add(&process->mappings, mapping);
	if (!found || !mapping.binary || old.binary == mapping.binary)
		return;
	/* A program cannot do without its text, so this is a copy of it, in huge pages. */
	if (old.binary == process->program && mapping.binary->kind == BINARY_GENERATED)
		mappings_add(&process->mappings, old);
	else if (mapping.binary->kind == BINARY_FILE)
		array_push(&machine->contested, (struct contested){ process->pid, mapping.start });
}

/* The records that perf has lost may have given such a place to yet another binary. */
static void forget_contested(struct machine *machine)
{
	array_for_each (place, &machine->contested) {
		struct process *process = machine_find_process(machine, place->pid);
		const struct mapping *old =
			process ? mappings_find(&process->mappings, place->address) : NULL;

		if (old && mappings_add(&process->mappings,
					(struct mapping){ .start = old->start, .end = old->end }))
			machine_note_change(machine, &process->mappings);
	}
	machine->contested.count = 0;
}

/* The files of `inject --jit` say less than the jitdump, or than plumb's own recording of it. */
static bool repeats_jitdump(const struct machine *machine, const struct process *process,
			    const struct binary *binary)
{
	return process->jitdump && binary &&
	       text_starts_with(binary->short_name, JIT_IMAGE_PREFIX) &&
	       (machine->recording->made_by_plumb || symbols_jit_loads(process->jitdump)->count);
}

static void add_to_process(struct machine *machine, struct process *process, struct mapping mapping)
{
	if (mapping.binary && mapping.binary->kind == BINARY_JITDUMP) {
		set_jitdump(machine, process, mapping.binary);
		return;
	}
	if (repeats_jitdump(machine, process, mapping.binary))
		return;
	if (process->awaits_program && mapping.binary && mapping.binary->kind == BINARY_FILE) {
		process->program = mapping.binary;
		process->awaits_program = false;
	}
	if (!mapping.binary &&
	    !mappings_overlapping(&process->mappings, mapping.start, mapping.end))
		return;
	if (machine->recording->made_by_plumb)
		mappings_add(&process->mappings, mapping);
	else
		add_recorded_by_perf(machine, process, mapping);
	machine_note_change(machine, &process->mappings);
}

static void map_data(struct machine *machine, const struct mapped_file *file, uint64_t end)
{
	mappings_add(
		&machine_thread(machine, file->pid, file->tid)->process->data,
		(struct mapping){ file->start, end, file->file_offset - file->start,
				  data_files_find(&machine->data_files, file, &machine->comms) });
}

struct binary *machine_map(struct machine *machine, const struct mapped_file *file)
{
	const struct symbol_list *list =
		recorded_symbols_list(&machine->recorded_symbols, file->path);
	struct mapped_file identified = *file;

	/* Android's interpreter runs bytecode, which is mapped as data. */
	identified.executable |= list != NULL;
	/* plumb puts ids in the mappings themselves, since one path can be several builds. */
	if (!file->build_id.size && !machine->recording->made_by_plumb)
		identified.build_id = recorded_id(machine, file->path);

	struct binary *binary = catalog_find(machine->catalog, &identified);
	struct mapping mapping = { .start = file->start, .binary = binary };

	if (__builtin_add_overflow(file->start, file->size, &mapping.end))
		mapping.end = UINT64_MAX;
	if (binary && binary_has_file_offsets(binary))
		mapping.to_offset =
			(binary->kind == BINARY_VDSO ? 0 : file->file_offset) - file->start;
	if (binary && list) {
		recorded_symbols_source(&machine->recorded_symbols, binary)->list = list;
		if (file->protection & SIMPLEPERF_COMPILED_CODE)
			mapping.to_offset = -list->shift;
	}
	if (!binary && !file->in_kernel && !machine->catalog->settings.live)
		map_data(machine, file, mapping.end);
	if (binary && binary->kind == BINARY_KERNEL)
		machine->kernel_binary = binary;
	else if (!file->in_kernel)
		add_to_process(machine, machine_thread(machine, file->pid, file->tid)->process,
			       mapping);
	else if (mappings_add(&machine->modules, mapping))
		machine_note_change(machine, &machine->modules);
	return binary;
}

static void apply_kernel_symbol(struct machine *machine, const struct kernel_symbol_record *symbol)
{
	const struct mapped_file file = { .start = symbol->start,
					  .size = symbol->size,
					  .in_kernel = true,
					  .executable = true,
					  .path = symbol->name };
	struct mapping mapping = { .start = file.start, .end = file.start + file.size };

	if (mapping.end <= mapping.start)
		return;
	if (!symbol->is_removed) {
		mapping.binary = catalog_find_kernel_code(machine->catalog, &file);
		recorded_symbols_source(&machine->recorded_symbols, mapping.binary)
			->is_one_function = true;
	}
	if (mappings_add(&machine->modules, mapping))
		machine_note_change(machine, &machine->modules);
}

static bool apply_cgroup(struct machine *machine, const struct record *record)
{
	struct cgroup_record cgroup;

	if (!record_decode_cgroup(record, &cgroup))
		return false;

	const char *path = text_printable(&machine->comms.arena, cgroup.path);

	*map_slot(&machine->cgroup_by_id, cgroup.id, 0) =
		intern(&machine->comms, path, strlen(path));
	return true;
}

const char *machine_cgroup(const struct machine *machine, uint64_t id)
{
	uint32_t index = map_get(&machine->cgroup_by_id, id, 0);

	return index == MAP_ABSENT ? NULL : machine->comms.values.items[index].bytes;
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
		intern_text(&machine->comms, text);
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
		forget_contested(machine);
		return true;
	case PERF_RECORD_KSYMBOL:
		if (!record_decode_kernel_symbol(record, &symbol))
			return false;
		apply_kernel_symbol(machine, &symbol);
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
	return thread;
}

struct binary *machine_kernel_binary_at(const struct machine *machine, uint64_t address)
{
	const struct mapping *module = mappings_find(&machine->modules, address);
	struct binary *kernel = machine->kernel_binary;

	if (module)
		return module->binary;
	/* Its stated end leaves out start-up code, BPF programs and, in some versions, everything.
	 */
	return kernel && address >= kernel->origin.start ? kernel : NULL;
}

bool machine_address_is_in_kernel(const struct machine *machine, const struct process *process,
				  uint64_t address)
{
	return machine_kernel_binary_at(machine, address) &&
	       !mappings_find(&process->mappings, address);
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
	map_free(&machine->cgroup_by_id);
	data_files_free(&machine->data_files);
	interner_free(&machine->recorded_paths);
	free(machine);
}
