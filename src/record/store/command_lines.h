/* Stores the command lines of processes. The kernel tells of an exec before the new program has
 * its arguments, so they are read at that process's next record. */
#pragma once

#include "capture/host/tasks.h"
#include "perfdata/record.h"

/* Set `recording` and `out`, and leave the rest as zeroes. */
struct command_lines {
	const struct recording *recording;
	struct buffer *out;

	struct map is_unread; /* by pid */
	struct buffer line;
};

/* For a process that is running. Returns whether it has one. */
bool command_lines_add(struct command_lines *lines, int32_t pid, uint64_t time);

void command_lines_add_record(struct command_lines *lines, const struct record *record,
			      const struct record_origin *origin);

void command_lines_free(struct command_lines *lines);
