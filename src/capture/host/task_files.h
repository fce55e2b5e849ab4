/* Reads the files of one task in /proc. */
#pragma once

#include "base/buffer.h"

#include <limits.h>
#include <sys/types.h>

/* Returns the contents, which replace those of `text`; or NULL. */
char *task_file_read(pid_t tid, const char *name, struct buffer *text);

bool task_file_read_link(pid_t tid, const char *name, char target[PATH_MAX]);

/* What follows `key` in a file such as `status`, or "". The kernel escapes line ends in a task's
 * name, so no name can pass for a key that starts with one. */
const char *task_file_value(const char *text, const char *key);

/* 0 if the key is not there. */
uint64_t task_file_number(const char *text, const char *key, int base);
