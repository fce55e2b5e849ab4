/* libtraceevent, in a process of its own. A format ends with a small program in C, which the
 * library runs without checks, so one from a file can make it crash or loop. */
#pragma once

#include "perfdata/recording.h"

#include <sys/types.h>

/* Returns the name of the kernel function at `*address` and moves that to its start, or NULL. */
typedef const char *kernel_namer(void *context, uint64_t *address);

/* Set `tracing`, `name_function` and `context`, and leave the rest as zeroes. */
struct tracepoint_helper {
	const struct tracing *tracing;
	kernel_namer *name_function;
	void *context;

	pid_t pid;
	int socket;
	size_t formats_at_start;
};

/* A request is a series of these, each followed by its raw data. */
struct tracepoint_request {
	uint32_t format_index, size;
};

enum helper_result { HELPER_ANSWERED, HELPER_DIED, HELPER_IS_ABSENT };

/* Appends a C string for each sample in the request, which is not safe to print. It is empty if the
 * library cannot use the format. The helper is started when need be. */
enum helper_result tracepoint_helper_ask(struct tracepoint_helper *helper, struct cursor request,
					 struct buffer *answers);

void tracepoint_helper_stop(struct tracepoint_helper *helper);
