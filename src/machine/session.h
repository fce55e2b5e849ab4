/* A recording being read: records in, samples with their threads and stacks out. */
#pragma once

#include "machine/filter.h"
#include "machine/thread_totals.h"
#include "perfdata/counters.h"
#include "perfdata/reader.h"

/* All that it points to must outlast the session. */
struct session_settings {
	const char *name; /* of the recording, for messages */
	struct catalog_settings search;
	const struct notices *notices;
	struct progress *progress;
};

struct session {
	struct reader *reader;
	const struct recording *recording;
	struct catalog *catalog;
	struct machine *machine;
	struct walker *walker;
	struct locations *locations;
	const struct notices *notices;
	struct timespec modified; /* of the file, or 0 */

	/* The caller may set these, and the locations' detail, before it takes the first sample. */
	struct filter filter;
	size_t max_stack;
	struct thread_totals *thread_totals; /* gets all that is read, whatever the filter */

	/* This file's own. */
	struct sample carrier; /* with the counter values that have yet to become samples */
	struct counters counters;
	ARRAY(uint64_t) calls;
	int kallsyms_fd;
	char kallsyms_path[32];
};

/* It lasts until the next one is taken. */
struct resolved_sample {
	struct sample sample;
	struct thread *thread;
	uint32_t location;
};

/* Takes over `fd`. */
struct session *session_open(int fd, const struct session_settings *settings, struct error *error);

/* The next sample that passes filter_takes_sample. One that carries counter values gives a sample
 * for each. */
enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error);

/* Unwinds if it has to. The stack is empty if the event has none, and lasts as long as the sample.
 */
struct stack session_stack(struct session *session, const struct resolved_sample *resolved);

/* Tells the user of lost samples, and of binaries that could not be named. */
void session_tell_gaps(const struct session *session);

void session_close(struct session *session);
