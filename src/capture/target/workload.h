/* The command that is recorded. It is forked first and waits, so that events can be opened on it.
 */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

/* What a command inherits, and plumb changes for itself. */
struct surroundings {
	sigset_t blocked, ignored;
	struct rlimit open_files;
};

struct surroundings workload_surroundings_now(void);

struct workload {
	const char *name;
	pid_t pid; /* 0 once it has been waited for */
	int status; /* then, as from wait */
	struct rusage usage; /* likewise */
	int go, outcome; /* pipes to and from the child, until it has started */
};

/* The child keeps the signal handling and limits that the caller has now. */
bool workload_prepare(struct workload *workload, char *const arguments[], bool output_to_stderr,
		      struct error *error);

/* The same for a caller that has changed them since it noted `surroundings`. */
bool workload_prepare_in(struct workload *workload, char *const arguments[], bool diverts_output,
			 const struct surroundings *surroundings, struct error *error);

/* Lets it exec, and fails if it cannot. */
bool workload_start(struct workload *workload, struct error *error);

bool workload_has_ended(struct workload *workload);

void workload_wait(struct workload *workload);

/* Waits for it to end, after SIGTERM if it is running. One that was never started never runs. */
void workload_end(struct workload *workload);
