/* A file that a process had open, as a recording describes it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In place of a descriptor: the process has threads that are not traced, and may replace any. */
enum { FD_SHARED_WITH_UNTRACED = -1 };

struct open_file {
	uint64_t time; /* just after it was seen */
	int32_t pid;
	int32_t fd; /* AT_FDCWD for the working folder */
	bool closes_on_exec;
	const char *path;
};
