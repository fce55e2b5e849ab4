#include "capture/ptrace/task_activity.h"

#include "base/file.h"
#include "base/map.h"
#include "capture/host/task_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Past so many, listing the tasks is quicker than trying each id. */
enum { MOST_TRIED_IDS = 4096 };

int run_times_open(pid_t tid)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", tid, tid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool run_times_read(int fd, struct run_times *times)
{
	char text[80], *rest;
	ssize_t size = pread(fd, text, sizeof text - 1, 0);

	if (size <= 0)
		return false;
	text[size] = '\0';
	times->running = strtoull(text, &rest, 10);
	times->queued = strtoull(rest, &rest, 10);
	times->turns = strtoull(rest, NULL, 10);
	return true;
}

static const char *read_status(pid_t tid, struct buffer *room)
{
	const char *text = task_file_read(tid, "status", room);

	return text ? text : "";
}

/* The name comes first, with its line ends escaped. */
bool task_activity_read(pid_t tid, struct buffer *room, struct task_activity *activity)
{
	const char *text = read_status(tid, room), *state = task_file_value(text, "\nState:\t");

	if (!*state)
		return false;
	*activity =
		(struct task_activity){ .state = *state,
					.code_size = task_file_number(state, "\nVmExe:", 10) << 32 ^
						     task_file_number(state, "\nVmLib:", 10) };
	for (; *text != '\n'; text++)
		activity->name_mark = hash_mix(activity->name_mark + (uint8_t)*text);
	return true;
}

struct stopped_task stopped_task_read(pid_t tid)
{
	struct buffer room = { 0 };
	const char *text = read_status(tid, &room);
	const struct stopped_task task = {
		.pending = task_file_number(text, "\nSigPnd:", 16) |
			   task_file_number(text, "\nShdPnd:", 16),
		.blocked = task_file_number(text, "\nSigBlk:", 16),
		.caught = task_file_number(text, "\nSigCgt:", 16),
		.descriptor_limit = task_file_number(text, "\nFDSize:", 10),
	};

	array_free(&room);
	return task;
}

static pid_t read_latest_id(void)
{
	struct buffer text = { 0 };
	const char *last =
		file_read("/proc/loadavg", &text) ? strrchr((char *)text.items, ' ') : NULL;
	pid_t latest = last ? (pid_t)strtol(last, NULL, 10) : 0;

	array_free(&text);
	return latest;
}

/* A task has its id a moment before /proc has the task, so each id is tried twice. */
void new_tasks_list(struct new_tasks *search, struct id_list *tids)
{
	pid_t latest = read_latest_id();
	struct id_list pids = { 0 };

	tids->count = 0;
	if (search->before && search->before <= latest && latest - search->before <= MOST_TRIED_IDS)
		for (pid_t tid = search->before + 1; tid <= latest; tid++)
			array_push(tids, tid);
	else
		tasks_list_processes(&pids);
	array_for_each (pid, &pids)
		tasks_list_threads(*pid, tids);
	array_free(&pids);
	search->before = search->latest ? search->latest : latest;
	search->latest = latest;
}
