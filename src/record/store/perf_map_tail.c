#include "record/store/perf_map_tail.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "binary/jit/perf_map.h"
#include "capture/host/tasks.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { COMPARED_BYTES = 256, MOST_AT_ONCE = 64 << 20, LARGEST_MAP = 1 << 30 };

/* File times and a process's start both come in ticks. */
#define SLACK_NS (20 * NS_PER_MS)

void perf_map_tail_start(struct perf_map_tail *tail, pid_t pid)
{
	struct task_status status;
	struct stat ours, theirs;
	char path[64];

	*tail = (struct perf_map_tail){ .pid = pid, .own_pid = pid, .folder = -1, .fd = -1 };
	if (!tasks_read_status(pid, &status))
		return;
	tail->own_pid = status.own_pid;
	tail->user = status.user;
	tail->started_at = clock_ns(CLOCK_REALTIME) - tasks_age(pid) - SLACK_NS;
	snprintf(path, sizeof path, "/proc/%d/root/tmp", pid);
	tail->folder = path_follow(AT_FDCWD, path);
	if (fstat(tail->folder, &theirs) == 0 && stat("/tmp", &ours) == 0 &&
	    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino) {
		file_close(tail->folder);
		tail->folder = -1;
	}
}

/* It may have changed its user since it was first looked at. */
static bool could_have_written(struct perf_map_tail *tail, const struct stat *file)
{
	struct task_status status;

	if (file->st_uid != tail->user && tasks_read_status(tail->pid, &status))
		tail->user = status.user;
	return !tail->started_at || file->st_uid == tail->user ||
	       (!file->st_uid && (file->st_mode & S_IROTH));
}

/* Fails if there is no file. */
static bool find_file(struct perf_map_tail *tail, struct stat *file)
{
	char path[64];

	if (tail->fd >= 0 && fstat(tail->fd, file) == 0 &&
	    (file->st_nlink || (uint64_t)file->st_size > tail->offset))
		return true;
	file_close(tail->fd);
	snprintf(path, sizeof path, "%sperf-%d.map", tail->folder < 0 ? "/tmp/" : "",
		 tail->own_pid);
	tail->fd = path_open_offered(tail->folder < 0 ? AT_FDCWD : tail->folder, path);
	return tail->fd >= 0 && fstat(tail->fd, file) == 0;
}

static void read_at(const struct perf_map_tail *tail, uint64_t offset, size_t size,
		    struct buffer *out)
{
	ssize_t count = pread(tail->fd, array_reserve(out, size + 1), size, (off_t)offset);

	out->count = count < 0 ? 0 : (size_t)count;
}

static void read_before_offset(const struct perf_map_tail *tail, struct buffer *out)
{
	size_t size = tail->offset < COMPARED_BYTES ? (size_t)tail->offset : COMPARED_BYTES;

	read_at(tail, tail->offset - size, size, out);
}

static void move_to(struct perf_map_tail *tail, uint64_t offset)
{
	tail->offset = offset;
	read_before_offset(tail, &tail->last_read);
}

/* jcmd writes all of a map again each time. */
static bool was_rewritten(struct perf_map_tail *tail)
{
	read_before_offset(tail, &tail->text);
	return tail->text.count != tail->last_read.count ||
	       (tail->offset &&
		memcmp(tail->text.items, tail->last_read.items, tail->text.count) != 0);
}

struct perf_map_news perf_map_tail_read(struct perf_map_tail *tail)
{
	struct perf_map_news news = { 0 };
	struct stat file;

	if (!find_file(tail, &file))
		return news;

	uint64_t size = (uint64_t)file.st_size;

	news.changed_at = ns_of_timespec(file.st_mtim);
	if (was_rewritten(tail))
		move_to(tail, 0);
	if (size <= tail->offset || tail->offset >= LARGEST_MAP)
		return news;
	if (news.changed_at < tail->started_at || !could_have_written(tail, &file)) {
		move_to(tail, size);
		news.is_strangers = true;
		return news;
	}
	read_at(tail, tail->offset,
		size - tail->offset < MOST_AT_ONCE ? (size_t)(size - tail->offset) : MOST_AT_ONCE,
		&tail->text);

	const uint8_t *end = memrchr(tail->text.items, '\n', tail->text.count);

	/* A line that is being written is left for later. One that never ends is passed over. */
	if (tail->text.count < MOST_AT_ONCE || end)
		tail->text.count = end ? (size_t)(end - tail->text.items) + 1 : 0;
	move_to(tail, tail->offset + tail->text.count);
	buffer_text(&tail->text);
	perf_map_add_lines(&news.lines, &tail->text);
	news.ends_file = tail->offset == size;
	return news;
}

void perf_map_tail_end(struct perf_map_tail *tail)
{
	file_close(tail->fd);
	file_close(tail->folder);
	array_free(&tail->last_read);
	array_free(&tail->text);
}
