/* A target's threads and processes, where no kernel tells of them. It finds them in /proc, and
 * gives the store the records that the kernel would have written. */
#pragma once

#include "capture/ptrace/task_activity.h"
#include "capture/target/target.h"
#include "record/store/store.h"

struct known_process {
	pid_t pid;
	size_t thread_count;
	bool takes_new_threads;
	bool is_forked; /* and has yet to exec */
	bool starts_programs; /* as its children have shown, or its parent's before its birth */
	/* Its parent, if it was cloned as LeakSanitizer's tracer is. */
	struct known_process *helped;
	size_t helper_count;

	uint64_t program_mark, code_size;
	uint64_t mappings_read_at, read_in_vain_at;
	struct map mappings; /* a set of their hashes, as of that reading */
};

struct known_thread {
	pid_t tid;
	struct known_process *process;
	int times_fd;
	uint64_t name_mark;
	bool has_ended;

	/* The sampler's. */
	struct run_times seen, charged;
	bool has_been_charged, was_runnable, is_asked_to_stop;
	uint64_t released_at, cost; /* of its latest stop, and of one on average */
	struct held_sample wait; /* empty unless it is blocked */
	uint64_t blocked_since;
	enum wait_cause cause;
};

/* Set the first four, and leave the rest as zeroes. */
struct task_tree {
	struct store *store;
	const struct event *event; /* as opened */
	clockid_t clock;
	bool no_inherit;

	ARRAY(struct known_thread *) threads;
	bool adopts; /* the command's orphans */
	struct id_list strangers; /* the children that an attached process already had */
	struct new_tasks search;
	struct id_list candidates;
	struct buffer record;
};

/* `command` is the process of a TARGET_COMMAND, or 0. */
void task_tree_start(struct task_tree *tree, const struct target *target, pid_t command);

/* Forgets the threads that have ended, and adds those that have been started. */
void task_tree_update(struct task_tree *tree);

struct known_thread *task_tree_find(const struct task_tree *tree, pid_t tid);

/* Stores what has changed about the thread's name and its process's mappings. */
void task_tree_refresh(struct task_tree *tree, struct known_thread *thread,
		       const struct task_activity *activity);

/* For a stack that may have been cut for lack of a mapping. Returns whether there are new ones. */
bool task_tree_look_for_mappings(struct task_tree *tree, struct known_process *process);

void task_tree_end_thread(struct task_tree *tree, struct known_thread *thread);

void task_tree_free(struct task_tree *tree);
