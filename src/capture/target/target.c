#include "capture/target/target.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/host/cgroups.h"
#include "capture/host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const int *)left, *(const int *)right);
}

static void sort_and_drop_repeats(struct id_list *ids)
{
	size_t kept = 0;

	array_sort(ids, by_value);
	array_for_each (id, ids)
		if (!kept || ids->items[kept - 1] != *id)
			ids->items[kept++] = *id;
	ids->count = kept;
}

bool target_check_cpus(const struct target *target, struct error *error)
{
	struct id_list online = host_online_cpus();
	bool exist = true;

	array_for_each (cpu, &target->cpus)
		exist = exist &&
			(id_list_has(&online, *cpu) ||
			 fail_here(
				 error,
				 "-C: there is no CPU %d, or it is offline\n  The highest online is %d.",
				 *cpu, *array_last(&online)));
	array_free(&online);
	return exist;
}

static bool settle_cpus(struct target *target, struct error *error)
{
	target->cpus_were_chosen = target->cpus.count;
	if (!target->cpus_were_chosen) {
		array_free(&target->cpus);
		target->cpus = host_online_cpus();
		return true;
	}
	sort_and_drop_repeats(&target->cpus);
	return target_check_cpus(target, error);
}

static const struct passwd *find_user(const char *name)
{
#ifdef PLUMB_STATIC /* getpwnam would load libraries */
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry = NULL;

	if (file) {
		while ((entry = fgetpwent(file)) && !text_equals(entry->pw_name, name))
			;
		fclose(file);
	}
	return entry;
#else
	return getpwnam(name);
#endif
}

static bool settle_user(struct target *target, struct error *error)
{
	uint64_t number;

	if (text_to_u64(target->user, &number) && number < UINT32_MAX) {
		target->user_id = (uid_t)number;
		return true;
	}

	const struct passwd *entry = find_user(target->user);

	if (entry)
		target->user_id = entry->pw_uid;
	return entry || fail_here(error, "-u: there is no user '%s'", target->user);
}

/* As in perf, -p takes the id of any of a process's threads. */
static bool settle_tasks(struct target *target, struct error *error)
{
	struct task_status status;

	array_for_each (pid, &target->pids) {
		if (!tasks_read_status(*pid, &status))
			return fail_here(error, "-p: there is no process %d", *pid);
		*pid = status.pid;
	}
	array_for_each (tid, &target->tids) {
		if (!tasks_read_status(*tid, &status))
			return fail_here(error, "-t: there is no thread %d", *tid);
		array_push(&target->named_threads,
			   (struct named_thread){ status.pid, *tid, tasks_program_mark(*tid) });
	}
	sort_and_drop_repeats(&target->pids);
	sort_and_drop_repeats(&target->tids);
	return !target->user || settle_user(target, error);
}

static bool open_cgroup(struct target *target, const char *root, const char *name,
			struct error *error)
{
	char *path = format_string("%s/%s", root, name);
	int fd = *name ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	bool opened = fd >= 0 || !*name ||
		      fail_here(error, "-G: cannot open the cgroup '%s' in %s: %s", name, root,
				strerror(errno));

	array_push(&target->cgroup_fds, fd);
	free(path);
	return opened;
}

static bool settle_cgroups(struct target *target, size_t event_count, struct error *error)
{
	if (target->cgroups.count > 1 && target->cgroups.count != event_count)
		return fail(
			error,
			"-G names %zu cgroups for %zu events\n  Name one for all of them, or one for each.",
			target->cgroups.count, event_count);

	char *root = cgroups_find_root();
	bool opened =
		root ||
		fail(error, "-G: no cgroup file system with the perf_event controller is mounted");

	for (size_t i = 0; opened && i < target->cgroups.count; i++)
		opened = open_cgroup(target, root, target->cgroups.items[i], error);
	free(root);
	return opened;
}

bool target_names_tasks(const struct target *target)
{
	return target->pids.count || target->tids.count || target->user;
}

bool target_takes_all_tasks(const struct target *target, bool has_command)
{
	return !target_names_tasks(target) &&
	       (!has_command || target->all_cpus || target->cpus.count || target->cgroups.count);
}

bool target_settle(struct target *target, bool has_command, size_t event_count, struct error *error)
{
	if (target_names_tasks(target) && (target->all_cpus || target->cgroups.count))
		return fail(error, "%s takes in every task, so it cannot go with -p, -t or -u",
			    target->all_cpus ? "-a" : "-G");
	if (target->with_descendants && !target->pids.count)
		return fail(error, "--descendants is about the processes of -p, and there is none");
	if (target_names_tasks(target))
		target->kind = TARGET_TASKS;
	else if (target_takes_all_tasks(target, has_command))
		target->kind = TARGET_CPUS;
	else
		target->kind = TARGET_COMMAND;
	return (target->kind == TARGET_COMMAND || tasks_make_proc_our_own(error)) &&
	       settle_cpus(target, error) && settle_tasks(target, error) &&
	       (!target->cgroups.count || settle_cgroups(target, event_count, error));
}

void target_add_threads_of(struct thread_list *threads, pid_t pid)
{
	struct id_list tids = { 0 };

	tasks_list_threads(pid, &tids);
	array_for_each (tid, &tids)
		array_push(threads, (struct target_thread){ pid, *tid });
	array_free(&tids);
}

void target_list_threads(const struct target *target, struct thread_list *threads)
{
	struct id_list pids = { 0 };
	struct task_status status;

	if (target->user)
		tasks_list_processes(&pids);
	for (size_t i = pids.count; i--;)
		if (pids.items[i] == getpid() || !tasks_read_status(pids.items[i], &status) ||
		    status.user != target->user_id)
			pids.items[i] = pids.items[--pids.count];
	array_for_each (pid, &target->pids)
		array_push(&pids, *pid);
	if (target->with_descendants)
		tasks_add_descendants(&pids);
	sort_and_drop_repeats(&pids);
	threads->count = 0;
	array_for_each (pid, &pids)
		target_add_threads_of(threads, *pid);
	array_for_each (tid, &target->tids)
		if (tasks_read_status(*tid, &status) && !id_list_has(&pids, status.pid))
			array_push(threads, (struct target_thread){ status.pid, *tid });
	array_free(&pids);
}

static bool is_running(pid_t pid)
{
	struct task_status status;

	return tasks_read_status(pid, &status) && (!status.is_zombie || status.thread_count > 1);
}

/* A thread that execs takes over its process's id, a moment before the new program shows. */
static bool thread_is_running(struct named_thread *thread)
{
	struct task_status status;

	if (tasks_read_status(thread->tid, &status))
		return !status.is_zombie;
	if (!is_running(thread->pid))
		return false;
	nanosleep(&(struct timespec){ .tv_nsec = 20 * NS_PER_MS }, NULL);
	thread->tid = thread->pid;
	return tasks_program_mark(thread->pid) != thread->program_mark;
}

/* Those that have ended are dropped, since another task could get their id. */
bool target_has_ended(struct target *target)
{
	while (target->pids.count && !is_running(*array_last(&target->pids)))
		target->pids.count--;
	while (target->named_threads.count &&
	       !thread_is_running(array_last(&target->named_threads)))
		target->named_threads.count--;
	return target->kind == TARGET_TASKS && !target->user && !target->pids.count &&
	       !target->named_threads.count;
}

int target_cgroup_fd(const struct target *target, size_t event_index)
{
	const struct id_list *fds = &target->cgroup_fds;

	return fds->count ? fds->items[fds->count == 1 ? 0 : event_index] : -1;
}

void target_free(struct target *target)
{
	control_free(&target->control);
	array_for_each (name, &target->cgroups)
		free(*name);
	array_for_each (fd, &target->cgroup_fds)
		file_close(*fd);
	array_free(&target->cgroups);
	array_free(&target->named_threads);
	array_free(&target->cgroup_fds);
	array_free(&target->pids);
	array_free(&target->tids);
	array_free(&target->cpus);
}
