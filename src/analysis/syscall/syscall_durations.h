/* How long each system call in a recording took. */
#pragma once

#include "perfdata/read/reader.h"

#define SYSCALL_NOT_PAIRED UINT64_MAX

/* Each entry of a system call gets its duration as its period, and exits are left out. */
struct syscall_merging {
	uint32_t entry_event, exit_event;
	ARRAY(uint64_t) durations; /* one for each entry, in order */
};

/* Reads the recording in `fd`, which is no stream and has passed syscall_pairs_check, from its
 * start. The caller frees `merging->durations`. */
bool syscall_durations_read(int fd, const struct reader_settings *settings,
			    struct syscall_merging *merging, struct error *error);
