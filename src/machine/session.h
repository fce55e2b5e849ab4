/* A recording being read: records in, samples with their threads and stacks out. */
#pragma once

#include "machine/filter.h"
#include "machine/thread_totals.h"
#include "machine/wall_clock.h"
#include "perfdata/counters.h"
#include "perfdata/reader.h"

/* All that it points to must outlast the session. */
struct session_settings {
	const char *name; /* of the recording, for messages */
	struct catalog_settings search; /* without a `buildid_dir`, the usual one is used */
	const struct notices *notices;
	struct progress *progress;
	bool passes_all; /* as in reader_settings */
};

/* Gets each record that is not a sample, before the machine does. */
struct record_observer {
	void (*take)(void *context, const struct record *record);
	void *context;
};

enum verdict { VERDICT_SHOW, VERDICT_HIDE, VERDICT_FAIL };

struct resolved_sample;

/* Has the last word on what session_next_shown gives. It sees every sample, whatever the filter. */
struct sample_judge {
	enum verdict (*decide)(void *context, const struct resolved_sample *resolved,
			       bool passes_filter, struct error *error);
	void *context;
};

struct session {
	struct reader *reader;
	const struct recording *recording;
	struct catalog *catalog;
	struct machine *machine;
	struct walker *walker;
	struct locations *locations;
	const struct notices *notices;
	const char *arch; /* as uname gives it; "" if not known */
	struct timespec modified; /* of the file, or 0 */

	/* The caller may set these, and the locations' detail, before it takes the first sample. */
	struct filter filter;
	size_t max_stack;
	struct thread_totals *thread_totals; /* gets all that is read, whatever the filter */
	struct record_observer observer;
	struct sample_judge judge;

	struct wall_clock wall; /* from session_use_wall_clock */
	ARRAY(struct counted_as) counted_as; /* from session_merge_kinds_of_core, by event */

	/* This file's own. */
	struct sample carrier; /* with the counter values that have yet to become samples */
	struct counters counters;
	const struct event *latest_stored_as;
	ARRAY(uint64_t) calls;
	ARRAY(uint32_t) off_cpu_stack;
	bool owns_catalog;
	char *buildid_root;
	struct arena paths;
	int kallsyms_fd;
	char kallsyms_path[32];
};

/* It lasts until the next one is taken. */
struct resolved_sample {
	struct sample sample;
	struct thread *thread;
	uint32_t location;
	uint32_t event; /* under which it is counted */
	const struct event *stored_as; /* whose fields its record has */
};

/* Takes over `fd`. */
struct session *session_open(int fd, const struct session_settings *settings, struct error *error);

/* For a recording that is being made. `catalog` is a live one, and must outlast the session. */
struct session *session_of_feed(struct feed feed, struct catalog *catalog,
				const struct notices *notices);

/* From here on it gives only samples of time on and off the CPU, as one event whose periods are
 * nanoseconds. Those of time off the CPU are at a location that says so. */
bool session_use_wall_clock(struct session *session, struct error *error);

/* From here on, one event on several kinds of core counts as one. */
void session_merge_kinds_of_core(struct session *session);

/* Of the event that samples are counted under. */
const char *session_event_name(const struct session *session, uint32_t event);

/* The next sample that passes filter_takes_sample. One that carries counter values gives a sample
 * for each. */
enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error);

/* The next that passes all of the filter, and the judge if there is one. */
enum read_result session_next_shown(struct session *session, struct resolved_sample *resolved,
				    struct error *error);

/* Unwinds if it has to. The stack is empty if the event has none, and lasts as long as the sample.
 */
struct stack session_stack(struct session *session, const struct resolved_sample *resolved);

/* The parts of those two, for a caller that takes records from the reader itself. The walk may
 * change `process` to the program that it was before an exec. */
struct thread *session_thread(struct session *session, const struct sample *sample);
struct walked_stack session_walk(struct session *session, const struct sample *sample,
				 struct process **process, size_t limit);

/* Tells the user of lost samples, and of binaries that could not be named. */
void session_tell_gaps(const struct session *session);
void session_tell_missing_names(const struct session *session);

/* For a feed, now and then between samples: see machine_forget_ended and release_unused_binaries.
 */
void session_let_go(struct session *session);

void session_close(struct session *session);
