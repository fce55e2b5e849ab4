/* Samples a target until it ends or a signal comes, and gives the records to a sink. */
#pragma once

#include "capture/counting/counting.h"
#include "capture/target/workload.h"
#include "record/ptrace/ptrace_sampler.h"
#include "record/recorder/output.h"
#include "record/recorder/sink.h"

/* Between recorder_init and recorder_prepare, the caller sets `settings`, `target`, `events` and
 * `notices`. */
struct recorder {
	struct record_settings settings;
	struct target target;
	struct event_list events;
	const struct notices *notices; /* may be NULL */

	char **command_line;
	struct sink sink;
	struct recording opened;
	bool has_command;
	struct workload workload;
	struct channels channels;
	struct samplers samplers;
	struct counting *counting; /* for --stat, or NULL */
	struct record_output output;
	struct collector *collector; /* NULL with ptrace */
	struct ptrace_sampler ptrace; /* all zeroes without */
	int refusal_of_events; /* the errno for which ptrace was chosen, or 0 */
	bool is_running; /* from the start until the last record */
	const struct event *off_cpu; /* or NULL */
	bool has_been_on, has_waits; /* its events, at any time; the off-CPU event, now */
	bool was_stopped; /* through --control, or by the sink */
	bool was_asked_to_switch; /* by SIGUSR2 or an event, since the sink last cleared this */
	uint64_t started_at_ms;
	uint64_t wake_by; /* on the monotonic clock: a step that its caller wants to end by then; or
			     0 */
	int signals;
	bool spares_command; /* which is left to run to its end, though the recording has failed */

	/* From recorder_close. */
	int ending_signal; /* that stopped it, or 0 */
	bool ended_by_itself; /* without a signal or an error, and before the command did */
	struct collector_losses losses;
	struct store_totals totals;
};

/* It must then stay where it is. `command_line` is plumb's own, which the recording stores. */
void recorder_init(struct recorder *recorder, char **command_line, const char *buildid_dir);

/* Checks the settings, forks the command, which may be empty, and holds back the signals that stop
 * a recording. Call it before starting any thread. */
bool recorder_prepare(struct recorder *recorder, char **command, struct sink sink,
		      struct error *error);

/* Opens the events and the sink, and lets the command run. */
bool recorder_start(struct recorder *recorder, struct error *error);

/* Waits for more records, and gives them to the sink. Fails if that does. */
bool recorder_step(struct recorder *recorder, struct error *error);

static inline bool recorder_has_ended(const struct recorder *recorder)
{
	return !recorder->is_running;
}

/* Steps to the end, and finishes the sink. */
bool recorder_run(struct recorder *recorder, struct error *error);

/* A sink may call these two to start afresh. Both append to the records that it is given. The first
 * stores each wait that is not over, up to now. The second stores the machine's state, so that
 * what follows needs nothing from before. */
void recorder_split_waits(struct recorder *recorder);
void recorder_repeat_state(struct recorder *recorder);

/* Closes the events, whether or not they were opened, and waits for the build-id cache. */
void recorder_close(struct recorder *recorder, bool has_failed);

/* Lets signals act again and waits for the command, after SIGTERM unless it is spared. Returns
 * its status as from wait, or 0 if it only said for how long and was no longer needed. */
int recorder_end(struct recorder *recorder);

void recorder_free(struct recorder *recorder);
