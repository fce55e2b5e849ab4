#include "commands/record_snapshot.h"

#include "capture/host.h"
#include "perfdata/metadata.h"

#include <unistd.h>

static void take_mapping(void *store, const struct mapped_file *mapping)
{
	store_mapping(store, mapping);
}

void snapshot_kernel(struct record_output *output)
{
	host_for_each_kernel_mapping(take_mapping, output->store);
}

static void describe_process(struct store *store, pid_t pid)
{
	struct id_list tids = { 0 };
	struct task_status status;

	tasks_list_threads(pid, &tids);
	array_for_each (tid, &tids)
		if (tasks_read_status(*tid, &status))
			store_name(store, pid, *tid, status.name);
	array_free(&tids);
	tasks_for_each_mapping(pid, take_mapping, store);
}

/* Those of the target's that are running. The caller frees them. */
static struct id_list list_processes(const struct target *target)
{
	struct thread_list threads = { 0 };
	struct id_list pids = { 0 };

	if (target->kind == TARGET_CPUS)
		tasks_list_processes(&pids);
	else if (target->kind == TARGET_TASKS)
		target_list_threads(target, &threads);
	array_for_each (thread, &threads)
		if (!pids.count || *array_last(&pids) != thread->pid)
			array_push(&pids, thread->pid);
	array_free(&threads);
	return pids;
}

void snapshot_tasks(struct record_output *output, const struct target *target)
{
	struct id_list pids = list_processes(target);

	array_for_each (pid, &pids)
		describe_process(output->store, *pid);
	array_free(&pids);
}

static void take_open_file(void *context, const struct open_file *file)
{
	struct recording *stored = context;

	array_push(&stored->open_files, *file);
	array_last(&stored->open_files)->path = arena_copy_string(&stored->arena, file->path);
}

void snapshot_files(struct record_output *output, const struct target *target, pid_t command,
		    const struct collector *collector)
{
	struct recording *stored = &output->stored;
	struct id_list pids = list_processes(target);

	/* After a delay, it may have started others, which are not known here. */
	if (target->kind == TARGET_COMMAND)
		array_push(&pids, command);
	array_for_each (pid, &pids) {
		size_t first = stored->open_files.count;

		tasks_for_each_open_file(*pid, take_open_file, stored);
		for (uint64_t time = collector_now(collector); first < stored->open_files.count;
		     first++)
			stored->open_files.items[first].time = time;
	}
	if (output->writer)
		metadata_encode_open_files(stored, output->records);
	array_free(&pids);
}

static void list_all_threads(struct thread_list *threads)
{
	struct id_list pids = { 0 };

	tasks_list_processes(&pids);
	array_for_each (pid, &pids)
		target_add_threads_of(threads, *pid);
	array_free(&pids);
}

void snapshot_waits(struct record_output *output, const struct target *target,
		    const struct event *off_cpu, const struct collector *collector)
{
	struct thread_list threads = { 0 };
	struct blocked_thread blocked = { 0 };

	if (target->kind == TARGET_TASKS)
		target_list_threads(target, &threads);
	else if (target->kind == TARGET_CPUS && !target->cgroups.count)
		list_all_threads(&threads);
	array_for_each (thread, &threads) {
		if (thread->pid == getpid() || !tasks_read_blocked_thread(thread->tid, &blocked))
			continue;

		/* If it woke while it was read, the record of that is older than this. */
		const struct record_origin origin = { thread->pid, thread->tid,
						      .time = collector_now(collector) };
		const struct memory_span stack = { blocked.sp, blocked.stack.items,
						   blocked.stack.count };

		store_blocked_thread(output->store, off_cpu, &origin, blocked.pc, &stack);
	}
	array_free(&blocked.stack);
	array_free(&threads);
}
