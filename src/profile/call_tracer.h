/* Turns a session's samples into system calls. */
#pragma once

#include "machine/session.h"
#include "profile/traced_call.h"

/* What it is given lasts for the call. */
struct call_sink {
	void *context;
	void (*take_call)(void *context,
			  const struct traced_call *call); /* those that are chosen */
	void (*take_loss)(void *context, uint64_t count);
};

struct call_tracer;

/* It becomes the session's observer. All that it is given must outlast it. */
struct call_tracer *call_tracer_new(struct session *session, struct call_table *calls,
				    struct gaps *gaps, struct call_sink sink);

/* Takes every sample, and returns whether it was of a system call. */
bool call_tracer_add(struct call_tracer *tracer, const struct resolved_sample *resolved);

/* Hands over the calls that have not returned. */
void call_tracer_finish(struct call_tracer *tracer);

void call_tracer_free(struct call_tracer *tracer);
