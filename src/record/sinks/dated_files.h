/* Names files by the time, as perf does, and keeps only the latest of them. */
#pragma once

#include "base/array.h"

#include <stdint.h>

/* Set the first two, and leave the rest as zeroes. */
struct dated_files {
	const char *stem;
	uint64_t most; /* 0 for no limit */

	ARRAY(char *) paths;
	uint64_t latest_time;
};

/* A path that no file has, and that sorts after the earlier ones. It lasts until its file is
 * removed. */
const char *dated_files_add(struct dated_files *files);

/* Call it once the latest has been written. */
void dated_files_remove_oldest(struct dated_files *files);

void dated_files_free(struct dated_files *files);
