/* What all commands that read a recording have in common: their flags, and how they start and end.
 */
#pragma once

#include "analysis/doctor/diagnosis.h"
#include "cli/options.h"
#include "commands/common/commands.h"
#include "session/session.h"

#include <stdio.h>

/* For views of time, which need stacks. */
#define ITRACE_OF_STACKS "ig"

struct itrace_choice {
	const char *letters; /* or NULL */
	bool is_given, is_off;

	/* The command sets these. */
	const char *usual_letters; /* NULL if it decodes no trace */
	struct itrace_options start; /* to which the letters add */
};

struct reading {
	const char *input;
	bool force, quiet;
	bool inlines, demangle;
	bool wall, wakers, no_idle;
	struct idle_threads idle_threads;
	bool header, header_only, header_in_full;
	struct itrace_choice itrace;
	struct session_settings settings;

	bool tells_losses; /* at the end, with session_tell_losses */
	bool wants_pager;
	bool passes_all, passes_metadata, keeps_file_order,
		keeps_traces; /* as in reader_settings */
	bool needs_file; /* so a stream is first copied to a temporary one */
	struct arena paths;
	int fd; /* of the recording, or -1 */
	struct progress progress;
	struct reader *reader; /* until the session has it */
	struct session *session;
	struct diagnosis diagnosis; /* if it has samples at the end, the worst finding is told */
	FILE *out;
};

/* Groups of options for a struct reading. */
extern const struct option_spec reading_input_options[]; /* which recording */
extern const struct option_spec reading_search_options[]; /* where its binaries are */
extern const struct option_spec reading_options[]; /* both of those, and the filters */
extern const struct option_spec reading_script_options[]; /* the same without -d, as in perf */
extern const struct option_spec reading_header_options[];
extern const struct option_spec reading_wall_options[];
extern const struct option_spec reading_itrace_options[];
extern const struct option_spec
	reading_switch_options[]; /* events that start and end what counts */
extern const struct option_spec reading_other_options[]; /* those that plumb needs not, or lacks */

#define NO_GUESTS "It does not look into virtual machines. Run plumb inside the guest."

option_setter option_set_sort; /* a struct sort_order */

static inline bool reading_is_by_wall(const struct reading *reading)
{
	return reading->wall || reading->wakers || reading->no_idle;
}

struct reading reading_defaults(const struct global_options *global);

/* For another recording, with the same flags. Call it before reading_begin. */
struct reading reading_like(const struct reading *model, const char *input);

/* Reads the recording's header, by which the caller may then change the settings. */
bool reading_open(struct reading *reading, struct error *error);
/* After that, opens the session. */
bool reading_start(struct reading *reading, struct error *error);

/* Both at once. */
bool reading_begin(struct reading *reading, struct error *error);

/* Of the recording, for messages. */
const char *reading_name(const struct reading *reading);

/* Opens the output, after which no progress is shown on a terminal, and prints any header. */
FILE *reading_output(struct reading *reading);

/* Tells the session's notices of losses, missing names and the worst finding. */
void reading_tell_what_is_wrong(const struct reading *reading);

/* Closes all, says what went wrong or is missing, and returns the exit status. `error` is NULL
 * after success. */
int reading_end(struct reading *reading, const struct error *error);
