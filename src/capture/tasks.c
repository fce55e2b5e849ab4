#include "capture/tasks.h"

#include "base/file.h"
#include "base/map.h"
#include "base/process_memory.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATH_ROOM = 64, STACK_STEP = 4096, MOST_STACK_BYTES = 1024 * 1024 };

static void list_numbers(const char *folder, struct id_list *ids)
{
	DIR *listing = opendir(folder);
	uint64_t id;

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (text_to_u64(entry->d_name, &id))
			array_push(ids, (int)id);
	closedir(listing);
}

void tasks_list_processes(struct id_list *pids)
{
	list_numbers("/proc", pids);
}

void tasks_list_threads(pid_t pid, struct id_list *tids)
{
	char folder[PATH_ROOM];

	snprintf(folder, sizeof folder, "/proc/%d/task", pid);
	list_numbers(folder, tids);
}

static char *read_about(pid_t tid, const char *file, struct buffer *text)
{
	char path[2 * PATH_ROOM];

	snprintf(path, sizeof path, "/proc/%d/%s", tid, file);
	text->count = 0;
	return file_read(path, text) ? (char *)text->items : NULL;
}

/* The kernel escapes line ends in the name, so no name can pass for a key. */
static const char *value_of(const char *status, const char *key)
{
	const char *line = strstr(status, key);

	return line ? line + strlen(key) : "";
}

bool tasks_read_status(pid_t tid, struct task_status *status)
{
	struct buffer text = { 0 };
	const char *lines = read_about(tid, "status", &text);
	char *after_real_user;

	if (lines) {
		char state = *value_of(lines, "\nState:\t");

		strtoul(value_of(lines, "\nUid:"), &after_real_user, 10);
		*status = (struct task_status){
			.pid = (pid_t)strtol(value_of(lines, "\nTgid:"), NULL, 10),
			.parent_pid = (pid_t)strtol(value_of(lines, "\nPPid:"), NULL, 10),
			.user = (uid_t)strtoul(after_real_user, NULL, 10),
			.is_zombie = state == 'Z' || state == 'X',
			.thread_count = strtol(value_of(lines, "\nThreads:"), NULL, 10),
		};
	}

	const char *name = lines ? read_about(tid, "comm", &text) : NULL;

	if (name && text.count)
		snprintf(status->name, sizeof status->name, "%.*s", (int)text.count - 1, name);
	array_free(&text);
	return name && status->pid;
}

/* The kernel tells a new program where its parts and its random bytes are. */
uint64_t tasks_program_mark(pid_t pid)
{
	struct buffer told = { 0 };
	uint64_t mark = 0;

	if (read_about(pid, "auxv", &told))
		array_for_each (byte, &told)
			mark = hash_mix(mark + *byte + 1);
	array_free(&told);
	return mark;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static bool parse_mapping(char *line, struct mapped_file *mapping)
{
	mapping->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	mapping->size = strtoull(line + 1, &line, 16) - mapping->start;
	if (strlen(line) < 5 || line[3] != 'x')
		return false;
	mapping->protection =
		PROT_EXEC | (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0);
	mapping->flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->file_offset = strtoull(line + 5, &line, 16);
	mapping->node.major = (uint32_t)strtoul(line, &line, 16);
	mapping->node.minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	mapping->node.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	mapping->path = *line ? line : "//anon";
	return true;
}

void tasks_for_each_mapping(pid_t pid,
			    void (*take)(void *context, const struct mapped_file *mapping),
			    void *context)
{
	struct id_list tids = { 0 };
	struct buffer text = { 0 };
	char *rest = NULL;
	pid_t tid = pid;

	/* A main thread that has ended before the others shows no mappings. */
	if (!(rest = read_about(pid, "maps", &text)) || !text.count)
		tasks_list_threads(pid, &tids);
	for (size_t i = 0; i < tids.count && !text.count; i++)
		rest = read_about(tid = tids.items[i], "maps", &text);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mapped_file mapping = { .pid = pid, .tid = tid, .executable = true };

		if (parse_mapping(line, &mapping))
			take(context, &mapping);
	}
	array_free(&tids);
	array_free(&text);
}

static bool read_link(pid_t pid, const char *name, char target[PATH_MAX])
{
	char path[2 * PATH_ROOM];

	snprintf(path, sizeof path, "/proc/%d/%s", pid, name);

	ssize_t length = readlink(path, target, PATH_MAX - 1);

	target[length > 0 ? length : 0] = '\0';
	return length > 0;
}

void tasks_for_each_open_file(pid_t pid, void (*take)(void *context, const struct open_file *file),
			      void *context)
{
	char name[PATH_ROOM], target[PATH_MAX];
	struct open_file file = { .pid = pid, .fd = AT_FDCWD, .path = target };
	struct id_list fds = { 0 };
	struct buffer text = { 0 };

	if (read_link(pid, "cwd", target))
		take(context, &file);
	snprintf(name, sizeof name, "/proc/%d/fd", pid);
	list_numbers(name, &fds);
	array_for_each (fd, &fds) {
		snprintf(name, sizeof name, "fdinfo/%d", *fd);

		const char *facts = read_about(pid, name, &text);

		snprintf(name, sizeof name, "fd/%d", *fd);
		if (!facts || !read_link(pid, name, target))
			continue;
		file.fd = *fd;
		file.closes_on_exec = strtoul(value_of(facts, "\nflags:"), NULL, 8) & O_CLOEXEC;
		take(context, &file);
	}
	array_free(&fds);
	array_free(&text);
}

/* The file says "running", or ends with the two registers. */
bool tasks_read_blocked_thread(pid_t tid, struct blocked_thread *thread)
{
	struct buffer *stack = &thread->stack;
	char *rest = read_about(tid, "syscall", stack);

	thread->sp = thread->pc = 0;
	for (const char *word; (word = text_next_item(&rest, " "));) {
		thread->sp = thread->pc;
		thread->pc = strtoull(word, NULL, 0);
	}
	for (stack->count = 0; thread->sp && stack->count < MOST_STACK_BYTES;) {
		uint64_t address = thread->sp + stack->count;
		size_t size = STACK_STEP - address % STACK_STEP;

		if (!process_memory_read(tid, address, array_extend(stack, size), size)) {
			stack->count -= size;
			break;
		}
	}
	return thread->sp && thread->pc;
}
