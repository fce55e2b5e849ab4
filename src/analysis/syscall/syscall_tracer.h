/* Turns a session's samples into system calls. */
#pragma once

#include "analysis/syscall/traced_syscall.h"
#include "session/session.h"

/* What it is given lasts for the call. */
struct syscall_sink {
	void *context;
	void (*take_call)(void *context,
			  const struct traced_syscall *call); /* those that are chosen */
	void (*take_loss)(void *context, uint64_t count);
};

struct syscall_tracer;

/* It becomes the session's observer. All that it is given must outlast it. */
struct syscall_tracer *syscall_tracer_new(struct session *session, struct syscall_table *calls,
					  struct gaps *gaps, struct syscall_sink sink);

/* Takes every sample, and returns whether it was of a system call. */
bool syscall_tracer_add(struct syscall_tracer *tracer, const struct resolved_sample *resolved);

/* Hands over the calls that have not returned. */
void syscall_tracer_finish(struct syscall_tracer *tracer);

void syscall_tracer_free(struct syscall_tracer *tracer);
