/* Runs scripts that were written for `perf script -s`. */
#pragma once

#include "session/session.h"

struct script_setting {
	const char *key, *value;
};

struct python_script {
	char **arguments; /* the first is its path, and the last is NULL */
	const struct script_setting *settings;
	size_t setting_count;
};

/* Reads the session to its end, or until the script ends. `status` is that of its sys.exit, or 1
 * after an exception, which it has printed. */
bool python_script_run(const struct python_script *script, struct session *session, int *status,
		       struct error *error);

/* Appends a script with a handler for each of the recording's events. */
void python_script_generate(struct buffer *out, const struct recording *recording);
