#include "record/ptrace/task_tree.h"

#include "base/clock.h"
#include "base/file.h"

#include <sys/prctl.h>
#include <unistd.h>

/* Nothing else shows that a library has been replaced by one of the same size. */
#define MAPPINGS_LAST_NS (100 * NS_PER_MS)
#define REST_AFTER_VAIN_READING_NS (50 * NS_PER_MS)

static struct record_origin origin_now(const struct task_tree *tree, pid_t pid, pid_t tid)
{
	return (struct record_origin){ pid, tid, clock_ns(tree->clock),
				       .id = *tree->event->ids.items };
}

static void store_encoded(struct task_tree *tree, const struct record_origin *origin)
{
	struct record record = record_view(tree->record.items, false);

	record.event = (struct event *)tree->event;
	record.time = origin->time;
	store_record(tree->store, &record);
	tree->record.count = 0;
}

static void store_task(struct task_tree *tree, uint32_t type, struct task_record task)
{
	const struct record_origin origin = origin_now(tree, task.pid, task.tid);

	record_encode_task(&tree->record, tree->event, type, &task, &origin);
	store_encoded(tree, &origin);
}

static void store_name(struct task_tree *tree, pid_t tid, bool is_exec)
{
	struct task_status status;

	if (!tasks_read_status(tid, &status))
		return;

	const struct record_origin origin = origin_now(tree, status.pid, tid);

	record_encode_comm(&tree->record, tree->event,
			   &(struct comm_record){ status.pid, tid, is_exec, status.name }, &origin);
	store_encoded(tree, &origin);
	if (is_exec)
		store_command_line(tree->store, status.pid);
}

struct known_thread *task_tree_find(const struct task_tree *tree, pid_t tid)
{
	array_for_each (thread, &tree->threads)
		if ((*thread)->tid == tid && !(*thread)->has_ended)
			return *thread;
	return NULL;
}

static struct known_process *find_process(const struct task_tree *tree, pid_t pid)
{
	array_for_each (thread, &tree->threads)
		if ((*thread)->process->pid == pid)
			return (*thread)->process;
	return NULL;
}

static struct known_thread *add_thread(struct task_tree *tree, pid_t pid, pid_t tid)
{
	struct known_thread *thread = allocate_zeroed(1, sizeof *thread);
	struct known_process *process = find_process(tree, pid);

	if (!process) {
		process = allocate_zeroed(1, sizeof *process);
		*process = (struct known_process){ pid, .takes_new_threads = true };
	}
	process->thread_count++;
	*thread = (struct known_thread){ tid, process, .times_fd = run_times_open(tid) };
	array_push(&tree->threads, thread);
	return thread;
}

void task_tree_start(struct task_tree *tree, const struct target *target, pid_t command)
{
	struct thread_list running = { 0 };

	new_tasks_list(&tree->search, &tree->candidates);
	if (command) {
		/* So an orphan is still known for one of its, and Yama still allows tracing it. */
		tree->adopts = !tree->no_inherit && prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0;
		add_thread(tree, command, command);
		return;
	}
	target_list_threads(target, &running);
	array_for_each (listed, &running) {
		struct known_thread *thread = add_thread(tree, listed->pid, listed->tid);

		thread->process->takes_new_threads = id_list_has(&target->pids, listed->pid);
		thread->has_been_charged = run_times_read(thread->times_fd, &thread->charged);
	}
	array_for_each (tid, &tree->candidates) {
		struct task_status status;

		if (tasks_read_status(*tid, &status) && find_process(tree, status.parent_pid))
			array_push(&tree->strangers, *tid);
	}
	array_free(&running);
}

static void add_process(struct task_tree *tree, pid_t pid, struct known_process *parent)
{
	struct known_process *process = add_thread(tree, pid, pid)->process;
	struct task_birth birth = { 0 };

	tasks_read_birth(pid, &birth);
	process->is_forked = !birth.has_run_exec;
	if (!parent)
		return;
	store_task(tree, PERF_RECORD_FORK,
		   (struct task_record){ pid, parent->pid, pid, parent->pid });
	parent->starts_programs |= !process->is_forked;
	process->starts_programs = process->is_forked && parent->starts_programs;
	process->program_mark = process->is_forked ? parent->program_mark : 0;
	if (process->is_forked && !birth.tells_parent_of_exit) {
		process->helped = parent;
		parent->helper_count++;
	}
}

static void add_if_ours(struct task_tree *tree, pid_t tid)
{
	struct task_status status;

	if (!tasks_read_status(tid, &status) || status.is_zombie || task_tree_find(tree, tid))
		return;

	struct known_process *process = find_process(tree, status.pid);
	struct known_process *parent = find_process(tree, status.parent_pid);

	if (process && process->takes_new_threads) {
		add_thread(tree, status.pid, tid);
		store_task(tree, PERF_RECORD_FORK,
			   (struct task_record){ status.pid, status.pid, tid, status.pid });
	} else if (!process && tid == status.pid && !id_list_has(&tree->strangers, tid) &&
		   (parent || (tree->adopts && status.parent_pid == getpid()))) {
		add_process(tree, tid, parent);
	}
}

static void free_process(struct task_tree *tree, struct known_process *process)
{
	if (process->helped)
		process->helped->helper_count--;
	for (size_t i = 0; process->helper_count && i < tree->threads.count; i++)
		if (tree->threads.items[i]->process->helped == process)
			tree->threads.items[i]->process->helped = NULL;
	map_free(&process->mappings);
	free(process);
}

static void forget_ended(struct task_tree *tree)
{
	for (size_t i = tree->threads.count; i--;) {
		struct known_thread *thread = tree->threads.items[i];

		if (!thread->has_ended)
			continue;
		tree->threads.items[i] = tree->threads.items[--tree->threads.count];
		if (!--thread->process->thread_count)
			free_process(tree, thread->process);
		file_close(thread->times_fd);
		array_free(&thread->wait.record);
		free(thread);
	}
}

void task_tree_update(struct task_tree *tree)
{
	forget_ended(tree);
	if (tree->no_inherit)
		return;
	new_tasks_list(&tree->search, &tree->candidates);
	array_for_each (tid, &tree->candidates)
		add_if_ours(tree, *tid);
}

static uint64_t hash_of(const struct mapped_file *file)
{
	uint64_t hash = hash_mix(hash_mix(hash_mix(file->start) + file->size) + file->file_offset);

	return hash_mix(hash + file->node.inode) + file->node.major +
	       ((uint64_t)file->node.minor << 32);
}

static bool is_new_mapping(void *process, const struct mapped_file *file)
{
	return map_get(&((struct known_process *)process)->mappings, hash_of(file), 0) ==
	       MAP_ABSENT;
}

static bool read_mappings(struct task_tree *tree, struct known_process *process)
{
	struct mapping_list list = tasks_list_mappings(process->pid);
	uint64_t mark = tasks_program_mark(process->pid);
	struct map current = { 0 };
	bool has_new = false;

	if (mark && mark != process->program_mark) {
		/* The exec may have come between the two. */
		mapping_list_free(&list);
		list = tasks_list_mappings(process->pid);
		process->program_mark = mark;
		process->is_forked = false;
		map_free(&process->mappings);
		store_name(tree, process->pid, true);
	}
	process->mappings_read_at = clock_ns(tree->clock);
	array_for_each (file, &list.all)
		if (file->executable) {
			has_new |= is_new_mapping(process, file);
			*map_slot(&current, hash_of(file), 0) = true;
		}
	sideband_add_chosen_mappings(store_sideband(tree->store), &list, process->mappings_read_at,
				     is_new_mapping, process);
	map_free(&process->mappings);
	process->mappings = current;
	mapping_list_free(&list);
	return has_new;
}

void task_tree_refresh(struct task_tree *tree, struct known_thread *thread,
		       const struct task_activity *activity)
{
	struct known_process *process = thread->process;
	bool is_renamed = thread->name_mark != activity->name_mark;

	if (process->code_size != activity->code_size ||
	    (is_renamed && thread->tid == process->pid) ||
	    clock_ns(tree->clock) - process->mappings_read_at > MAPPINGS_LAST_NS)
		read_mappings(tree, process);
	if (is_renamed)
		store_name(tree, thread->tid, false);
	process->code_size = activity->code_size;
	thread->name_mark = activity->name_mark;
}

bool task_tree_look_for_mappings(struct task_tree *tree, struct known_process *process)
{
	if (clock_ns(tree->clock) - process->read_in_vain_at < REST_AFTER_VAIN_READING_NS)
		return false;
	if (read_mappings(tree, process))
		return true;
	process->read_in_vain_at = process->mappings_read_at;
	return false;
}

void task_tree_end_thread(struct task_tree *tree, struct known_thread *thread)
{
	pid_t pid = thread->process->pid;

	thread->has_ended = true;
	store_task(tree, PERF_RECORD_EXIT, (struct task_record){ pid, pid, thread->tid, pid });
}

void task_tree_free(struct task_tree *tree)
{
	array_for_each (thread, &tree->threads)
		(*thread)->has_ended = true;
	forget_ended(tree);
	array_free(&tree->threads);
	array_free(&tree->candidates);
	array_free(&tree->strangers);
	array_free(&tree->record);
}
