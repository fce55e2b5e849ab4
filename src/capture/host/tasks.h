/* The processes and threads that are running now, as /proc shows them. Any of them may be gone by
 * the time that it is asked about. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/mapped_file.h"
#include "base/open_file.h"
#include "base/wait_cause.h"
#include "capture/host/id_list.h"

#include <sys/types.h>

/* The inode of this process's pid namespace. */
uint64_t tasks_own_namespace(void);
#define OUTERMOST_PID_NAMESPACE UINT64_C(0xeffffffc)

/* If /proc is another pid namespace's, its ids are those of strangers. Then this mounts the right
 * one, for this process and those that it goes on to start. Call it before starting any thread. */
bool tasks_make_proc_our_own(struct error *error);

/* Both append. */
void tasks_list_processes(struct id_list *pids);
void tasks_list_threads(pid_t pid, struct id_list *tids);

struct task_status {
	pid_t pid, parent_pid;
	pid_t own_pid; /* in its own namespace */
	uid_t user; /* the effective one */
	bool is_zombie;
	long thread_count; /* of its process */
	char name[64];
};

bool tasks_read_status(pid_t tid, struct task_status *status);

/* Appends the children of those processes, theirs, and so on, but for the caller's own. */
void tasks_add_descendants(struct id_list *pids);

/* Replaces `line` with its arguments, and spaces between them. Fails if it has none. */
bool tasks_read_command_line(pid_t pid, struct buffer *line);

/* In nanoseconds, or 0. */
uint64_t tasks_age(pid_t pid);

struct task_birth {
	bool has_run_exec, tells_parent_of_exit;
};

bool tasks_read_birth(pid_t pid, struct task_birth *birth);

/* Whether its program is set-user-ID or set-group-ID to another than the caller. */
bool tasks_runs_set_id_program(pid_t pid);

/* Whether that is the path of its program. */
bool tasks_runs_program(pid_t pid, const char *path);

/* A number that changes when the process execs, or 0. */
uint64_t tasks_program_mark(pid_t pid);

/* In the order of their addresses, data too. */
struct mapping_list {
	ARRAY(struct mapped_file) all;
	struct buffer text;
};

struct mapping_list tasks_list_mappings(pid_t pid);
void mapping_list_free(struct mapping_list *list);

/* Calls `take` with each of a process's descriptors, and with its working folder. Sets no time. */
void tasks_for_each_open_file(pid_t pid, void (*take)(void *context, const struct open_file *file),
			      void *context);

enum { WAITING_THREAD_REGISTERS = 40 };

/* Where the kernel has put a process's program and its first stack. */
struct program_place {
	uint64_t start_code, end_code, start_stack;
};

/* Fails if that is hidden from the caller, or the program is not loaded yet. */
bool tasks_read_program_place(pid_t pid, struct program_place *place);

/* What is known of a thread that is on no CPU. */
struct waiting_thread {
	pid_t pid, tid;
	bool is_runnable;
	uint64_t sp, pc, fp; /* unless it has all its registers; the last may be 0 */
	bool has_registers, is_32_bit;
	uint64_t registers[WAITING_THREAD_REGISTERS]; /* by perf's numbers */
	uint64_t thread_pointer; /* 0 if it is not known */
	const uint64_t *kernel_frames;
	size_t kernel_frame_count;
	enum wait_cause cause; /* for one that has no such frames */
};

/* Gives it `sp`, `pc` and `cause`. Fails if it is not blocked, or is the kernel's own. */
bool tasks_read_blocked_thread(struct waiting_thread *thread);

/* Whether each path leads it where it leads us. False if that cannot be told. */
bool tasks_has_our_root(pid_t pid);
