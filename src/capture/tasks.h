/* The processes and threads that are running now, as /proc shows them. Any of them may be gone by
 * the time that it is asked about. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/mapped_file.h"
#include "base/open_file.h"
#include "capture/id_list.h"

#include <sys/types.h>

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

/* Calls `take` with each of a process's descriptors, and with its working folder. Sets no time. */
void tasks_for_each_open_file(pid_t pid, void (*take)(void *context, const struct open_file *file),
			      void *context);

/* All that the kernel tells of a thread that is blocked. */
struct blocked_thread {
	uint64_t sp, pc;
	struct buffer stack; /* from `sp` up */
};

/* Fails if it is running, or is the kernel's own. */
bool tasks_read_blocked_thread(pid_t tid, struct blocked_thread *thread);
