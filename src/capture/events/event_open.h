/* perf_event_open, and what to do and say when the kernel refuses. */
#pragma once

#include "capture/events/event_list.h"

#include <sys/types.h>

/* Returns the descriptor, or -1 with errno set. */
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu);
int event_open_in_group(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader_fd);

/* An event that never starts, and asks for the least that there is. */
struct perf_event_attr event_modest(uint32_t type, uint64_t config);
/* The errno with which the kernel refuses the event, or 0. */
int event_refusal_of(struct perf_event_attr attr, pid_t pid, int cpu);
/* The same for counting an event in this process. */
int event_refusal_to_count(uint32_t type, uint64_t config);

/* By which records refer to it. */
uint64_t event_id_of(int fd);

/* Whom an event counts. What is not used is -1. */
struct event_place {
	pid_t tid;
	int cpu;
	int leader_fd; /* of its group */
	int cgroup_fd;
};

/* Opens one of a list's events, and sets its filter. Returns -1 with errno set and the error filled
 * in. */
int event_open_at(const struct event_list *list, const struct event *event,
		  struct event_place place, struct error *error);

/* The same for an event that has not been opened before. If the kernel refuses, this settles for
 * the nearest thing that it allows, and changes the event's attributes and name to say what that
 * is. */
int event_open_nearest(struct event_list *list, struct event *event, struct event_place place,
		       const struct notices *notices, struct error *error);

/* Puts the cause of a refusal, which is an errno, and the way out into words. */
void event_explain_refusal(const struct event *event, int cause, struct error *error);

/* Switching between two tasks that have inherited the same events, the kernel swaps those. When one
 * of them then exits, the other loses its uprobes. So for a list with probes, this opens an event
 * that rules swapping out: from Linux 6.12 for all of the thread's offspring, and before that for
 * its own children. Returns -1 if there is no need. */
int event_open_against_swapping(const struct event_list *list, pid_t tid);
