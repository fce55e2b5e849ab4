/* perf_event_open, and what to do and say when the kernel refuses. */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"

#include <sys/types.h>

/* Returns the descriptor, or -1 with errno set. */
int event_open(const struct perf_event_attr *attr, pid_t pid, int cpu);

/* Opens an event for the first time. If the kernel refuses, this settles for the nearest thing that
 * it allows, and changes the event's attributes and name to say what that is. */
int event_open_nearest(struct recording *recording, struct event *event, pid_t pid, int cpu,
		       const struct notices *notices, struct error *error);

/* Puts the cause of a refusal, which is an errno, and the way out into words. */
void event_explain_refusal(const struct event *event, int cause, struct error *error);

/* The value of a sysctl such as "perf_event_paranoid", or `fallback`. */
long kernel_setting(const char *name, long fallback);
