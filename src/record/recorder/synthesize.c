#include "record/recorder/synthesize.h"

#include "capture/bpf/scheduler.h"
#include "capture/host/host.h"
#include "perfdata/metadata.h"

#include <unistd.h>

static void take_mapping(void *sideband, const struct mapped_file *mapping)
{
	sideband_add_kernel_mapping(sideband, mapping);
}

void synthesize_kernel(struct record_output *output)
{
	bool has_kernel = false;

	array_for_each (event, &output->stored.events)
		has_kernel |= !(*event)->attr.exclude_kernel;
	if (has_kernel)
		host_for_each_kernel_mapping(take_mapping, store_sideband(output->store));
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

void synthesize_tasks(struct record_output *output, const struct target *target)
{
	struct id_list pids = list_processes(target);
	struct sideband *sideband = store_sideband(output->store);

	if (target->kind == TARGET_CPUS && tasks_own_namespace() != OUTERMOST_PID_NAMESPACE)
		sideband_add_name(sideband, 0, 0, OUTSIDE_TASKS);
	array_for_each (pid, &pids)
		sideband_add_process(sideband, *pid);
	array_free(&pids);
}

struct snapshot {
	struct record_output *output;
	const struct collector *collector;
};

static void take_open_file(void *context, const struct open_file *seen)
{
	const struct snapshot *snapshot = context;
	struct open_file file = *seen;

	file.time = collector_now(snapshot->collector);
	metadata_encode_open_file(&snapshot->output->stored, &snapshot->output->records, &file);
}

static bool has_untraced_threads(const struct target *target, pid_t pid)
{
	struct task_status status;
	long traced = 0;

	array_for_each (thread, &target->named_threads)
		traced += thread->pid == pid;
	return traced && !id_list_has(&target->pids, pid) && tasks_read_status(pid, &status) &&
	       status.thread_count > traced;
}

void synthesize_files(struct record_output *output, const struct target *target, pid_t command,
		      const struct collector *collector)
{
	struct snapshot snapshot = { output, collector };
	struct id_list pids = list_processes(target);

	/* After a delay, it may have started others, which are not known here. */
	if (target->kind == TARGET_COMMAND)
		array_push(&pids, command);
	array_for_each (pid, &pids) {
		if (has_untraced_threads(target, *pid))
			take_open_file(&snapshot,
				       &(struct open_file){ .pid = *pid,
							    .fd = FD_SHARED_WITH_UNTRACED,
							    .path = "" });
		else
			tasks_for_each_open_file(*pid, take_open_file, &snapshot);
	}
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

static void take_waiting_thread(void *context, const struct waiting_thread *thread)
{
	struct snapshot *snapshot = context;

	if (thread->pid != getpid())
		store_waiting_thread(snapshot->output->store, thread,
				     collector_now(snapshot->collector));
}

/* /proc gives only two registers, of threads that are blocked. */
static void take_threads_from_proc(struct snapshot *snapshot, const struct target *target)
{
	struct thread_list threads = { 0 };

	if (target->kind == TARGET_TASKS)
		target_list_threads(target, &threads);
	else if (target->kind == TARGET_CPUS)
		list_all_threads(&threads);
	array_for_each (listed, &threads) {
		struct waiting_thread thread = { .pid = listed->pid, .tid = listed->tid };

		if (tasks_read_blocked_thread(&thread))
			take_waiting_thread(snapshot, &thread);
	}
	array_free(&threads);
}

void synthesize_waits(struct record_output *output, const struct samplers *samplers,
		      const struct event *off_cpu, const struct collector *collector)
{
	struct snapshot snapshot = { output, collector };
	const struct side_streams *streams = &samplers->side_streams;
	const struct target *target = samplers->target;

	if (target->cgroups.count)
		return;
	store_start_waits(output->store, off_cpu, collector_now(collector));
	if (target->kind == TARGET_COMMAND && !target->delay_ms)
		return;
	if (!streams->programs[STREAM_WAKEUPS] ||
	    !scheduler_for_each_waiting_thread(streams->mark, take_waiting_thread, &snapshot))
		take_threads_from_proc(&snapshot, target);
}
