/* Samples a target until it ends or a signal comes, and writes the recording. */
#pragma once

#include "capture/counting.h"
#include "capture/workload.h"
#include "commands/commands.h"
#include "commands/record_output.h"
#include "perfdata/reader.h"

/* Between recorder_init and recorder_prepare, the caller sets the first four, mostly through
 * record_options, target_options and event_options. */
struct recorder {
	struct record_settings settings;
	struct target target;
	struct event_list events;
	const struct notices *notices; /* may be NULL */

	char **command_line;
	struct recording opened;
	bool has_command;
	struct workload workload;
	struct channels channels;
	struct samplers samplers;
	struct counting *counting; /* for --stat, or NULL */
	struct record_output output;
	struct collector *collector; /* NULL before the start, and after the last record */
	const struct event *off_cpu; /* or NULL */
	uint64_t start_at_ms; /* of the events, while their delay lasts */
	uint64_t started_at_ms;
	int signals;
	bool spares_command; /* which is left to run to its end, though the recording has failed */

	/* From recorder_close. */
	int ending_signal; /* that stopped it, or 0 */
	bool ended_by_itself; /* without a signal or an error, and before the command did */
	struct collector_losses losses;
	struct store_totals totals;
};

/* It must then stay where it is. */
void recorder_init(struct recorder *recorder, const struct global_options *global);

/* Checks the settings, forks the command, which may be empty, and holds back the signals that stop
 * a recording. Call it before starting any thread. */
bool recorder_prepare(struct recorder *recorder, char **command, struct error *error);

/* Opens the events and the output, and lets the command run. */
bool recorder_start(struct recorder *recorder, struct error *error);

/* Records to the end. */
bool recorder_run(struct recorder *recorder, struct error *error);

/* Or, with no output: waits for more records, and adds them to the output's. Fails after the last.
 */
bool recorder_collect(struct recorder *recorder);

/* Or, for a reader on the same thread: the records as they come, which end when the target does. */
struct feed recorder_feed(struct recorder *recorder);

/* Closes the events and the output, whether or not they were opened. */
void recorder_close(struct recorder *recorder, bool has_failed);

/* Lets signals act again and waits for the command, after SIGTERM unless it is spared. Returns
 * its status as from wait, or 0 if it only said for how long and was no longer needed. */
int recorder_end(struct recorder *recorder);

void recorder_free(struct recorder *recorder);
