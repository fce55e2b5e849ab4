/* Reads the perf maps and jitdumps of running processes as they grow, and stores the names of the
 * functions that samples are in, each with the time from which it holds. */
#pragma once

#include "machine/state/machine.h"

/* Set `machine`, `recording`, `out` and `stores_all`, and leave the rest as zeroes. */
struct code_logs {
	struct machine *machine;
	struct recording *recording;
	struct buffer *out;
	bool stores_all; /* since the frames of some stacks are not known yet */

	bool is_ending; /* the recording is */
	uint64_t now, to_realtime; /* when the batch began, on the clock of the records */
	uint64_t from_monotonic; /* which a jitdump has */
	uint64_t replaced_at; /* when a perf map last gave a sampled address another name */
	ARRAY(struct code_log *) all;
	struct map by_pid;
};

/* Call it before each batch of records, and after the last. */
void code_logs_catch_up(struct code_logs *logs, uint64_t now, uint64_t to_realtime);

/* Whether any process has generated code that must be read soon after its samples. */
bool code_logs_need_watching(const struct code_logs *logs);

/* For a process that has mapped generated code or a jitdump, at that time. */
void code_logs_start(struct code_logs *logs, struct process *process, struct binary *memory,
		     uint64_t time);
/* For before an exec, or a fork that gives the id to another process. */
void code_logs_end(struct code_logs *logs, int32_t pid);
void code_logs_fork(struct code_logs *logs, int32_t parent, int32_t child, uint64_t time);

/* Call it before a sample with those user addresses is stored. */
void code_logs_note_frames(struct code_logs *logs, const struct process *process, uint64_t time,
			   const uint64_t *addresses, size_t count);

/* For a new file, which has none of the names yet. */
void code_logs_restart(struct code_logs *logs);

void code_logs_free(struct code_logs *logs);
