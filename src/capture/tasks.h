/* The processes and threads that are running now, as /proc shows them. Any of them may be gone by
 * the time that it is asked about. */
#pragma once

#include "base/array.h"
#include "base/mapped_file.h"

#include <sys/types.h>

struct id_list {
	int *items;
	size_t count, capacity;
};

/* Both append. */
void tasks_list_processes(struct id_list *pids);
void tasks_list_threads(pid_t pid, struct id_list *tids);

struct task_status {
	pid_t pid, parent_pid;
	uid_t user; /* the effective one */
	bool is_zombie;
	long thread_count; /* of its process */
	char name[64];
};

bool tasks_read_status(pid_t tid, struct task_status *status);

/* A number that changes when the process execs, or 0. */
uint64_t tasks_program_mark(pid_t pid);

/* Calls `take` with each of a process's executable mappings. */
void tasks_for_each_mapping(pid_t pid,
			    void (*take)(void *context, const struct mapped_file *mapping),
			    void *context);
