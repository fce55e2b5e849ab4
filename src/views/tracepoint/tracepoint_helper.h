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

/* Starts the helper when need be, and leaves it to work. It takes one request at a time. */
void tracepoint_helper_ask(struct tracepoint_helper *helper, struct cursor request);

/* Appends a C string for each sample in that request, which is not safe to print. It is empty if
 * the library cannot use the format. */
enum helper_result tracepoint_helper_await(struct tracepoint_helper *helper,
					   struct buffer *answers);

void tracepoint_helper_stop(struct tracepoint_helper *helper);
