/* The scheduler's tracepoints, as events about tasks. Tasks go by the ids in the tracepoints'
 * fields, which are those of the outermost namespace. */
#pragma once

#include "session/session.h"

struct sched_task {
	int32_t tid;
	int32_t pid, parent; /* -1 if they are not known */
	int32_t priority;
	const char *latest_comm;
	const struct thread *thread; /* or NULL */
};

enum sched_kind {
	SCHED_SWITCH,
	SCHED_WAKEUP,
	SCHED_RUNTIME,
	SCHED_MIGRATE,
	SCHED_FORK,
	SCHED_NONE
};

/* Tasks are numbered from 0. One whose id is used again is a new one. */
struct sched_event {
	enum sched_kind kind;
	uint64_t time;
	uint32_t cpu;
	uint32_t current; /* the task that was running */
	uint32_t task; /* the one that is switched to, woken, charged or moved */
	char state; /* in which a switch leaves `current` */
	uint64_t runtime;
	int32_t from_cpu, to_cpu;
	struct resolved_sample resolved;
};

/* Set `session`, and leave the rest as zeroes. */
struct sched_events {
	struct session *session;
	ARRAY(struct sched_task) tasks;

	ARRAY(struct sched_format) formats; /* by event */
	struct map task_by_tid;
	struct interner comms;
	bool has_other_ids; /* than the samples, which were taken in a namespace */
};

enum { MOST_SCHED_CPUS = 8192, USUAL_SCHED_TASKS = 256 };

/* Fails if the recording has no switches. */
bool sched_events_start(struct sched_events *events, struct error *error);

enum read_result sched_events_next(struct sched_events *events, struct sched_event *event,
				   struct error *error);

static inline const char *sched_task_comm(const struct sched_task *task)
{
	return !task->tid ? "swapper" : task->thread ? task->thread->comm : task->latest_comm;
}

void sched_events_free(struct sched_events *events);
