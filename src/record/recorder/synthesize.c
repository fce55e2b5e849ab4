#include "record/recorder/synthesize.h"

#include "capture/bpf/scheduler.h"
#include "capture/host/cgroups.h"
#include "capture/host/host.h"
#include "perfdata/metadata.h"

#include <stdio.h>
#include <sys/stat.h>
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

static struct record_origin first_origin(const struct record_output *output)
{
	return (struct record_origin){ .id = output->stored.events.items[0]->ids.items[0] };
}

static void synthesize_namespaces(struct record_output *output, pid_t pid)
{
	const struct record_origin origin = first_origin(output);
	struct id_list tids = { 0 };
	struct stat status;
	char path[64];

	tasks_list_threads(pid, &tids);
	array_for_each (tid, &tids) {
		struct namespaces_record record = { .pid = pid, .tid = *tid };

		for (size_t i = 0; i < NAMESPACE_KINDS; i++) {
			snprintf(path, sizeof path, "/proc/%d/ns/%s", *tid, namespace_names[i]);
			if (stat(path, &status) != 0)
				continue;
			record.all[i].device = status.st_dev;
			record.all[i].inode = status.st_ino;
		}
		record_encode_namespaces(&output->records, output->stored.events.items[0], &record,
					 &origin);
	}
	array_free(&tids);
}

static void take_cgroup(void *context, uint64_t id, const char *path)
{
	struct record_output *output = context;
	const struct record_origin origin = first_origin(output);

	record_encode_cgroup(&output->records, output->stored.events.items[0],
			     &(struct cgroup_record){ id, path }, &origin);
}

static void synthesize_cgroups(struct record_output *output, const struct record_settings *settings)
{
	if ((settings->sampling.fields & PERF_SAMPLE_CGROUP) && !settings->synthesis.no_cgroups)
		cgroups_for_each(take_cgroup, output);
}

void synthesize_containers(struct record_output *output, const struct record_settings *settings)
{
	array_for_each (process, &store_sideband(output->store)->machine->processes)
		if (settings->sampling.with_namespaces)
			synthesize_namespaces(output, (*process)->pid);
	synthesize_cgroups(output, settings);
}

void synthesize_tasks(struct record_output *output, const struct record_settings *settings,
		      const struct target *target, pid_t command)
{
	struct id_list pids = list_processes(target);
	struct sideband *sideband = store_sideband(output->store);

	if (target->kind == TARGET_CPUS && tasks_own_namespace() != OUTERMOST_PID_NAMESPACE)
		sideband_add_name(sideband, 0, 0, OUTSIDE_TASKS);
	array_for_each (pid, &pids) {
		if (!settings->synthesis.no_names)
			sideband_add_names(sideband, *pid);
		if (!settings->synthesis.no_mappings)
			sideband_add_mappings(sideband, *pid);
		store_command_line(output->store, *pid);
	}
	if (target->kind == TARGET_COMMAND)
		array_push(&pids, command);
	array_for_each (pid, &pids)
		if (settings->sampling.with_namespaces)
			synthesize_namespaces(output, *pid);
	synthesize_cgroups(output, settings);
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
		waits_add_thread(store_waits(snapshot->output->store), thread,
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
		      const struct collector *collector, bool is_at_start)
{
	struct snapshot snapshot = { output, collector };
	const struct side_streams *streams = &samplers->side_streams;
	const struct target *target = samplers->target;

	waits_start(store_waits(output->store), collector_now(collector), !target->cgroups.count);
	if (target->cgroups.count || (target->kind == TARGET_COMMAND && is_at_start))
		return;
	if (!streams->programs[STREAM_WAKEUPS] ||
	    !scheduler_for_each_waiting_thread(streams->mark, take_waiting_thread, &snapshot))
		take_threads_from_proc(&snapshot, target);
}
