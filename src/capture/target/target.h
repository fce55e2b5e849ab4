/* What is to be recorded or counted: a command, tasks that are running, or CPUs. */
#pragma once

#include "base/error.h"
#include "capture/host/tasks.h"
#include "capture/target/control.h"

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS, /* with these two, a command only says for how long */
	TARGET_CPUS,
};

struct target_thread {
	pid_t pid, tid;
};

struct thread_list {
	struct target_thread *items;
	size_t count, capacity;
};

struct named_thread {
	pid_t pid, tid;
	uint64_t program_mark;
};

/* All zeroes is the default, which is the command or, without one, all CPUs. */
struct target {
	struct id_list pids, tids, cpus;
	bool all_cpus;
	bool with_descendants; /* that `pids` have already */
	const char *user; /* a name or a number */
	ARRAY(char *) cgroups; /* one for all events, or one for each; "" for none */
	struct event_control control;

	/* From target_settle, which also makes `cpus` all online ones, unless some were chosen. */
	enum target_kind kind;
	bool cpus_were_chosen;
	uid_t user_id;
	struct id_list cgroup_fds;
	ARRAY(struct named_thread) named_threads; /* those of `tids` that have not ended */
};

bool target_names_tasks(const struct target *target);
bool target_check_cpus(const struct target *target, struct error *error);

/* Whether it will be a TARGET_CPUS. */
bool target_takes_all_tasks(const struct target *target, bool has_command);

/* Checks that the choices go together and exist. */
bool target_settle(struct target *target, bool has_command, size_t event_count,
		   struct error *error);

void target_add_threads_of(struct thread_list *threads, pid_t pid);

/* Replaces `threads` with those of a TARGET_TASKS that are running now. */
void target_list_threads(const struct target *target, struct thread_list *threads);

/* Whether the processes and threads that were named have all ended. A user's never do. */
bool target_has_ended(struct target *target);

/* The folder of the cgroup to which an event is limited, or -1. */
int target_cgroup_fd(const struct target *target, size_t event_index);

void target_free(struct target *target);
