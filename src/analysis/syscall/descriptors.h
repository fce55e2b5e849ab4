/* What each process's file descriptors stand for, over time. Nothing is asked of the process, which
 * has moved on by the time that its calls are read. */
#pragma once

#include "perfdata/read/gaps.h"

struct descriptor {
	int32_t fd; /* AT_FDCWD for the working folder */
	bool closes_on_exec;
	uint64_t since;
	char *path; /* NULL if it is closed or not known; not safe to print */
};

/* Set `recording` and `gaps`, and leave the rest as zeroes. */
struct descriptors {
	const struct recording *recording; /* with the files that were open at the start */
	const struct gaps *gaps;

	uint64_t now;
	size_t open_files_applied;
	ARRAY(struct descriptor_table) tables;
	struct map table_by_pid;
};

/* Call with the time of each sample, before the rest. */
void descriptors_advance(struct descriptors *descriptors, uint64_t time);
/* Follows forks, execs and exits. */
void descriptors_add_record(struct descriptors *descriptors, const struct record *record);

/* NULL if it is not known, or may have changed in a gap. It lasts until the next change. */
const char *descriptors_path(const struct descriptors *descriptors, int32_t pid, int32_t fd);

/* Copies `path`, which may be NULL. */
void descriptors_set(struct descriptors *descriptors, int32_t pid, int32_t fd, const char *path,
		     bool closes_on_exec);
/* These take descriptors from `first` to `last`. */
void descriptors_close(struct descriptors *descriptors, int32_t pid, uint32_t first, uint32_t last);
void descriptors_mark(struct descriptors *descriptors, int32_t pid, uint32_t first, uint32_t last,
		      bool closes_on_exec);

/* For a process whose descriptors can change unseen, or differ between its threads. */
void descriptors_give_up(struct descriptors *descriptors, int32_t pid);

void descriptors_free(struct descriptors *descriptors);
