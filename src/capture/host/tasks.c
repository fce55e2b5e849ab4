#include "capture/host/tasks.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "capture/host/task_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_ROOM = 64 };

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

/* The list has its id in each namespace, from that of /proc inwards. */
static pid_t innermost_id(const char *ids, pid_t usual)
{
	const char *last = memrchr(ids, '\t', strcspn(ids, "\n"));

	return last ? (pid_t)strtol(last, NULL, 10) : usual;
}

uint64_t tasks_own_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : OUTERMOST_PID_NAMESPACE;
}

/* That of an inner namespace has no `self`. A small board may have no /proc at all. */
static bool proc_is_anothers(void)
{
	struct buffer text = { 0 };
	bool is_anothers = access("/proc/1", F_OK) == 0;

	if (file_read("/proc/self/status", &text)) {
		const char *ids = task_file_value((char *)text.items, "\nNSpid:\t");

		is_anothers = memchr(ids, '\t', strcspn(ids, "\n"));
	}
	array_free(&text);
	return is_anothers;
}

bool tasks_make_proc_our_own(struct error *error)
{
	return !proc_is_anothers() ||
	       (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
		mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0) ||
	       fail(error,
		    "/proc is that of another pid namespace, and this one's cannot be mounted: %s\n"
		    "  Mount it, as `unshare --mount-proc` does.",
		    strerror(errno));
}

bool tasks_read_status(pid_t tid, struct task_status *status)
{
	struct buffer text = { 0 };
	const char *lines = task_file_read(tid, "status", &text);
	char *after_real_user;

	if (lines) {
		char state = *task_file_value(lines, "\nState:\t");

		strtoul(task_file_value(lines, "\nUid:"), &after_real_user, 10);
		*status = (struct task_status){
			.pid = (pid_t)task_file_number(lines, "\nTgid:", 10),
			.parent_pid = (pid_t)task_file_number(lines, "\nPPid:", 10),
			.user = (uid_t)strtoul(after_real_user, NULL, 10),
			.is_zombie = state == 'Z' || state == 'X',
			.thread_count = strtol(task_file_value(lines, "\nThreads:"), NULL, 10),
		};
		status->own_pid = innermost_id(task_file_value(lines, "\nNStgid:"), status->pid);
	}

	const char *name = lines ? task_file_read(tid, "comm", &text) : NULL;

	if (name && text.count)
		snprintf(status->name, sizeof status->name, "%.*s", (int)text.count - 1, name);
	array_free(&text);
	return name && status->pid;
}

/* `first` counts the fields after the process's name, from 1. */
static bool read_stat_fields(pid_t pid, size_t first, uint64_t *values, size_t count)
{
	struct buffer text = { 0 };
	char *all = task_file_read(pid, "stat", &text), *rest = all ? strrchr(all, ')') : NULL;
	const char *field = "";

	for (size_t i = 0; field && i < first + count; i++)
		if ((field = text_next_item(&rest, " ")) && i >= first)
			values[i - first] = strtoull(field, NULL, 10);
	array_free(&text);
	return field;
}

uint64_t tasks_age(pid_t pid)
{
	enum { START_TIME = 20 }; /* in ticks since the boot */
	uint64_t start;

	return read_stat_fields(pid, START_TIME, &start, 1)
		       ? clock_ns(CLOCK_BOOTTIME) -
				 start * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK))
		       : 0;
}

bool tasks_read_birth(pid_t pid, struct task_birth *birth)
{
	enum { FLAGS = 7, EXIT_SIGNAL = 36, FORKED_WITHOUT_EXEC = 0x40 };
	uint64_t fields[EXIT_SIGNAL - FLAGS + 1];

	if (!read_stat_fields(pid, FLAGS, fields, COUNT_OF(fields)))
		return false;
	*birth = (struct task_birth){ !(*fields & FORKED_WITHOUT_EXEC),
				      fields[EXIT_SIGNAL - FLAGS] };
	return true;
}

bool tasks_runs_set_id_program(pid_t pid)
{
	char path[PATH_ROOM];
	struct stat status;

	snprintf(path, sizeof path, "/proc/%d/exe", pid);
	return stat(path, &status) == 0 &&
	       (((status.st_mode & S_ISUID) && status.st_uid != geteuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getegid()));
}

bool tasks_read_program_place(pid_t pid, struct program_place *place)
{
	enum { START_CODE = 24 };
	uint64_t fields[3];

	if (!read_stat_fields(pid, START_CODE, fields, COUNT_OF(fields)))
		return false;
	*place = (struct program_place){ fields[0], fields[1], fields[2] };
	return place->start_stack;
}

/* The kernel tells a new program where its parts and its random bytes are. */
uint64_t tasks_program_mark(pid_t pid)
{
	struct buffer told = { 0 };
	uint64_t mark = 0;

	if (task_file_read(pid, "auxv", &told))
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
	if (strlen(line) < 5)
		return false;
	mapping->executable = line[3] == 'x';
	mapping->protection = (mapping->executable ? PROT_EXEC : 0) |
			      (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0);
	mapping->flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->file_offset = strtoull(line + 5, &line, 16);
	mapping->node.major = (uint32_t)strtoul(line, &line, 16);
	mapping->node.minor = (uint32_t)strtoul(line + (*line == ':'), &line, 16);
	mapping->node.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	mapping->path = *line ? line : "//anon";
	/* The kernel writes a line end in a path this way. */
	for (char *at = line; (at = strstr(at, "\\012"));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
	return true;
}

struct mapping_list tasks_list_mappings(pid_t pid)
{
	struct mapping_list list = { 0 };
	struct id_list tids = { 0 };
	char *rest = NULL;
	pid_t tid = pid;

	/* A main thread that has ended before the others shows no mappings. */
	if (!(rest = task_file_read(pid, "maps", &list.text)) || !list.text.count)
		tasks_list_threads(pid, &tids);
	for (size_t i = 0; i < tids.count && !list.text.count; i++)
		rest = task_file_read(tid = tids.items[i], "maps", &list.text);
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct mapped_file mapping = { .pid = pid, .tid = tid };

		if (parse_mapping(line, &mapping))
			array_push(&list.all, mapping);
	}
	array_free(&tids);
	return list;
}

void mapping_list_free(struct mapping_list *list)
{
	array_free(&list->all);
	array_free(&list->text);
}

bool tasks_runs_program(pid_t pid, const char *path)
{
	char target[PATH_MAX];

	return task_file_read_link(pid, "exe", target) && text_starts_with(target, path) &&
	       (!target[strlen(path)] || text_equals(target + strlen(path), " (deleted)"));
}

void tasks_for_each_open_file(pid_t pid, void (*take)(void *context, const struct open_file *file),
			      void *context)
{
	char name[PATH_ROOM], target[PATH_MAX];
	struct open_file file = { .pid = pid, .fd = AT_FDCWD, .path = target };
	struct id_list fds = { 0 };
	struct buffer text = { 0 };

	if (task_file_read_link(pid, "cwd", target))
		take(context, &file);
	snprintf(name, sizeof name, "/proc/%d/fd", pid);
	list_numbers(name, &fds);
	array_for_each (fd, &fds) {
		snprintf(name, sizeof name, "fdinfo/%d", *fd);

		const char *facts = task_file_read(pid, name, &text);

		snprintf(name, sizeof name, "fd/%d", *fd);
		if (!facts || !task_file_read_link(pid, name, target))
			continue;
		file.fd = *fd;
		file.closes_on_exec = task_file_number(facts, "\nflags:", 8) & O_CLOEXEC;
		take(context, &file);
	}
	array_free(&fds);
	array_free(&text);
}

static enum wait_cause read_cause(pid_t tid, uint64_t first_argument)
{
	struct buffer text = { 0 };
	const char *function = task_file_read(tid, "wchan", &text);
	enum wait_cause cause =
		function && text.count > 1 ? wait_cause_in_kernel(function) : CAUSE_UNKNOWN;
	char name[PATH_ROOM], target[PATH_MAX];

	/* Sockets and terminals both wait there. */
	snprintf(name, sizeof name, "fd/%d", (int)first_argument);
	if (function && text_equals(function, "wait_woken") &&
	    task_file_read_link(tid, name, target))
		cause = text_starts_with(target, "socket:")    ? CAUSE_NETWORK
			: text_starts_with(target, "/dev/pts") ? CAUSE_TERMINAL
							       : CAUSE_OTHER;
	array_free(&text);
	return cause;
}

/* The file says "running", or has a system call's number and arguments, and the two registers.
 * Outside a call the number is -1, and there are no arguments. */
bool tasks_read_blocked_thread(struct waiting_thread *thread)
{
	struct buffer text = { 0 };
	char *rest = task_file_read(thread->tid, "syscall", &text);
	uint64_t words[9];
	size_t count = 0;

	for (const char *word; count < COUNT_OF(words) && (word = text_next_item(&rest, " "));)
		words[count++] = strtoull(word, NULL, 0);
	array_free(&text);
	if (count < 3)
		return false;
	thread->sp = words[count - 2];
	thread->pc = words[count - 1];
	thread->cause = read_cause(thread->tid, words[1]);
	if (count == 3 && thread->cause != CAUSE_SIGNAL)
		thread->cause = CAUSE_PAGE_FAULT;
	return thread->sp && thread->pc;
}

void tasks_add_descendants(struct id_list *pids)
{
	struct id_list all = { 0 }, parents = { 0 };
	struct task_status status;

	tasks_list_processes(&all);
	array_for_each (pid, &all)
		array_push(&parents, *pid != getpid() && tasks_read_status(*pid, &status)
					     ? status.parent_pid
					     : 0);
	for (size_t next = 0; next < pids->count; next++)
		for (size_t i = 0; i < all.count; i++)
			if (parents.items[i] == pids->items[next]) {
				parents.items[i] = 0;
				array_push(pids, all.items[i]);
			}
	array_free(&all);
	array_free(&parents);
}

bool tasks_read_command_line(pid_t pid, struct buffer *line)
{
	if (!task_file_read(pid, "cmdline", line))
		return false;
	while (line->count && !*array_last(line))
		line->count--;
	array_for_each (byte, line)
		*byte = *byte ? *byte : ' ';
	return line->count;
}

bool tasks_has_our_root(pid_t pid)
{
	const unsigned wanted = STATX_INO | STATX_MNT_ID;
	struct statx ours, its;
	char path[PATH_ROOM];

	snprintf(path, sizeof path, "/proc/%d/root", pid);
	return statx(AT_FDCWD, "/", 0, wanted, &ours) == 0 &&
	       statx(AT_FDCWD, path, 0, wanted, &its) == 0 && (its.stx_mask & wanted) == wanted &&
	       its.stx_mnt_id == ours.stx_mnt_id && its.stx_ino == ours.stx_ino;
}
