#include "capture/host/task_files.h"

#include "base/file.h"

#include <stdio.h>
#include <unistd.h>

enum { PATH_ROOM = 128 };

char *task_file_read(pid_t tid, const char *name, struct buffer *text)
{
	char path[PATH_ROOM];

	snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
	text->count = 0;
	return file_read(path, text) ? (char *)text->items : NULL;
}

bool task_file_read_link(pid_t tid, const char *name, char target[PATH_MAX])
{
	char path[PATH_ROOM];

	snprintf(path, sizeof path, "/proc/%d/%s", tid, name);

	ssize_t length = readlink(path, target, PATH_MAX - 1);

	target[length > 0 ? length : 0] = '\0';
	return length > 0;
}

const char *task_file_value(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? line + strlen(key) : "";
}

uint64_t task_file_number(const char *text, const char *key, int base)
{
	return strtoull(task_file_value(text, key), NULL, base);
}
