/* A recording being read: records in, samples with their threads and stacks out. On the way they go
 * through a list of stages, which the settings choose. */
#pragma once

#include "itrace/itrace.h"
#include "perfdata/read/counters.h"
#include "perfdata/read/reader.h"
#include "session/event_aliases.h"
#include "session/filter_syntax.h"
#include "session/idle_threads.h"
#include "session/place_finder.h"
#include "session/switches.h"
#include "session/thread_totals.h"
#include "session/wall_clock.h"

/* Which of the samples that fail the filter the session drops. */
enum filtering {
	DROPS_BY_TIME_AND_CPU, /* the others count towards 100%, and the view hides them */
	DROPS_ALL,
	DROPS_NONE, /* for a stage that the caller adds to decide */
};

/* How much is made of the samples of waits, wakers and allocations. Each does what those before it
 * do. */
enum wait_showing {
	WAITS_AS_STORED,
	WAITS_AT_PLACES, /* see place_finder.h */
	WAITS_MARKED, /* a wait's stack ends with frames that say so, and why */
	WAITS_WITH_WAKERS, /* and goes on into that of its waker */
};

/* All that it points to must outlast the session. */
struct session_settings {
	struct catalog_settings search; /* without a `buildid_dir`, the usual one is used */
	const struct notices *notices;
	struct name_detail detail;
	uint64_t max_stack; /* 0 for no limit */
	struct filter_options filter;
	enum filtering filtering;
	struct event_switches switches;
	/* Gives only time on and off the CPU, as one event whose periods are nanoseconds. */
	bool is_wall_clock;
	enum wait_showing waits;
	struct idle_threads *idle_threads; /* are left out, unless NULL */
	bool merges_kinds_of_core;
	bool shows_interpreter; /* see weave.h */
	struct thread_totals *thread_totals; /* gets all that is read, unless NULL */
	struct itrace *itrace; /* of the reader, or NULL. The session takes it over. */
	const struct session *compared_with; /* so a function has one name in both; or NULL */
};

struct session {
	struct reader *reader;
	struct itrace *itrace; /* NULL unless a hardware trace is decoded */
	const struct recording *recording;
	struct catalog *catalog;
	struct machine *machine;
	struct walker *walker;
	struct locations *locations;
	const struct notices *notices;
	const char *arch; /* as uname gives it; "" if not known */
	struct timespec modified; /* of the file, or 0 */
	struct filter filter;
	size_t max_stack;
	struct record record; /* the latest, which holds the latest sample */

	/* For this folder only. */
	ARRAY(struct stage) stages;
	struct wall_clock wall;
	struct event_aliases aliases;
	struct sample carrier; /* with the counter values that have yet to become samples */
	struct counters counters;
	struct event_switches switches;
	struct parallelism parallelism;
	struct walked_stack walked; /* for the latest stack */
	const struct process *walked_in;
	ARRAY(uint64_t) addresses;
	ARRAY(uint64_t) calls;
	enum wait_showing waits;
	struct place_finder places;
	ARRAY(uint32_t) placed_stack; /* of the latest sample, if that has been given a place */
	ARRAY(uint32_t) waker_stack; /* of the latest waker, with the frame that names it */
	int32_t woken_tid; /* by that one */
	bool owns_catalog;
	char *buildid_root;
	struct arena paths;
	int kallsyms_fd;
	char kallsyms_path[32];
};

/* Takes over `reader`, which has given no record yet. `fd` is what that reads, and is only looked
 * at. */
struct session *session_open(struct reader *reader, int fd, const struct session_settings *settings,
			     struct error *error);

/* For a recording that is being made. `catalog` is a live one, and must outlast the session. */
struct session *session_open_feed(struct feed feed, struct catalog *catalog,
				  const struct session_settings *settings, struct error *error);

static inline bool session_is_live(const struct session *session)
{
	return !session->owns_catalog;
}

/* The next record as it is, for a caller that does not use session_next. */
static inline enum read_result session_next_record(struct session *session, struct record *record,
						   struct error *error)
{
	return session->itrace ? itrace_next(session->itrace, record, error)
			       : reader_next(session->reader, record, error);
}

/* It comes after those that are there. */
void session_add_stage(struct session *session, struct stage stage);

/* Of the event that samples are counted under. */
const char *session_event_name(const struct session *session, uint32_t event);

/* The next sample that all stages keep. One that carries counter values gives a sample for each. */
enum read_result session_next(struct session *session, struct resolved_sample *resolved,
			      struct error *error);

bool session_passes_filter(struct session *session, const struct resolved_sample *resolved);

/* Unwinds if it has to. The stack is empty if the event has none, and lasts as long as the sample.
 */
struct stack session_stack(struct session *session, const struct resolved_sample *resolved);

/* What the stack of any sample says, if it has one. */
struct stack_reading session_read_stack(struct session *session, struct stack stack,
					enum wait_cause cause);

/* For this folder only: gives a sample its place and its wait, or keeps a waker for the next. */
void session_place(struct session *session, struct resolved_sample *resolved);
void session_keep_waker(struct session *session, const struct resolved_sample *resolved);

/* The same as frames, inlined ones too, which replace those in `frames`. Returns the address of
 * each, as recorded, or 0 for one that is not code. */
const uint64_t *session_frames(struct session *session, const struct resolved_sample *resolved,
			       struct frame_refs *frames);

/* Symbolizes all that has been read, on all CPUs. */
void session_symbolize(struct session *session, struct progress *progress);

/* Reads the session to its end, and says for each binary whether a sample was taken in it. With
 * `whole_stacks`, also whether a caller or a branch is in it, or the unwinder had to look at it.
 * The caller frees the result, which is NULL on failure. */
bool *session_find_binaries(struct session *session, bool whole_stacks, struct error *error);

/* Tells the user of lost samples, and of missing names. */
void session_tell_losses(const struct session *session);
/* Tells the user of the binaries that could not be symbolized. */
void session_tell_missing_names(const struct session *session);

/* For a feed, now and then between samples: see machine_forget_ended and release_unused_binaries.
 */
void session_release_unused(struct session *session);

void session_close(struct session *session);
