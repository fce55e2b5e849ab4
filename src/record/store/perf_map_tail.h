/* Follows the perf map of a running process, in its own /tmp and under its own process id. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/symbol_table.h"

#include <sys/types.h>

struct perf_map_tail {
	pid_t pid, own_pid;
	uid_t user;
	uint64_t
		started_at; /* on CLOCK_REALTIME; 0 if the process was gone when it was looked at */
	int folder; /* its /tmp, or -1 if that is ours */
	int fd;
	uint64_t offset;
	struct buffer last_read, text;
};

/* Looks at the process now, since it may be gone by the time that it has written its map. */
void perf_map_tail_start(struct perf_map_tail *tail, pid_t pid);

struct perf_map_news {
	struct symbol_table lines; /* in the file's order. The names last until the next reading. */
	uint64_t changed_at; /* the file's time, on CLOCK_REALTIME_COARSE */
	bool ends_file; /* so that is the time of the last line here */
	bool is_strangers; /* there is a file, but an earlier process or another user wrote it */
};

/* The lines that are new since the last call. The caller frees them. */
struct perf_map_news perf_map_tail_read(struct perf_map_tail *tail);

void perf_map_tail_end(struct perf_map_tail *tail);
