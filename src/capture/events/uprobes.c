/* A plumb's probes are in the system "plumb_N", and it holds a lock on byte N of uprobe_events. The
 * kernel drops that lock however the process ends, and all namespaces see it. So probes whose byte
 * is free are litter, which anyone may remove. */
#include "capture/events/uprobes.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_PREFIX "plumb_"

enum { REMOVAL_TRIES = 1200, REMOVAL_PAUSE_US = 50 * 1000 };

struct uprobes {
	char *path; /* of uprobe_events */
	int fd;
	long number;
	unsigned count;
};

/* Never with O_TRUNC, which would remove everyone's probes. */
static int open_definitions(const char *path)
{
	return open(path, O_RDWR | O_APPEND | O_CLOEXEC);
}

static bool lock(int fd, int command, short type, long number)
{
	struct flock byte = { .l_type = type, .l_start = number, .l_len = 1 };

	return fcntl(fd, command, &byte) == 0;
}

/* Removes the probes with that number or, for -1, all litter. Fails if one is still in use. */
static bool sweep(const char *path, int fd, long only)
{
	struct buffer text = { 0 };
	char *rest = file_read(path, &text) ? (char *)text.items : NULL;
	bool is_clean = true;

	for (char *line; (line = text_next_item(&rest, "\n"));) {
		char *name = strchrnul(line, ':'), *end;

		if (!text_starts_with(name, ":" SYSTEM_PREFIX))
			continue;

		long number = strtol(name + strlen(":" SYSTEM_PREFIX), &end, 10);

		if (*end != '/' ||
		    (only >= 0 ? number != only : !lock(fd, F_OFD_SETLK, F_WRLCK, number)))
			continue;
		if (dprintf(fd, "-%.*s\n", (int)strcspn(name, " "), name) < 0 && errno == EBUSY)
			is_clean = false;
		if (only < 0)
			lock(fd, F_OFD_SETLK, F_UNLCK, number);
	}
	array_free(&text);
	return is_clean;
}

/* Waits for the owner to end. Its events may be closed a little later than its lock. */
static void run_sweeper(const struct uprobes *uprobes)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "probe-sweeper");
	closefrom(0);

	int fd = chdir("/") == 0 ? open_definitions(uprobes->path) : -1;

	if (!lock(fd, F_OFD_SETLKW, F_WRLCK, uprobes->number))
		return;
	for (int i = 0; i < REMOVAL_TRIES && !sweep(uprobes->path, fd, uprobes->number); i++)
		usleep(REMOVAL_PAUSE_US);
}

/* It is no child of ours and in a session of its own, so that nothing waits for it, and a signal to
 * our process group spares it. */
static bool start_sweeper(const struct uprobes *uprobes)
{
	pid_t middle = fork();
	int status = 0;

	if (middle == 0) {
		pid_t sweeper = setsid() < 0 ? -1 : fork();

		if (sweeper == 0)
			run_sweeper(uprobes);
		_exit(sweeper < 0);
	}
	while (middle > 0 && waitpid(middle, &status, 0) < 0 && errno == EINTR)
		;
	return middle > 0 && status == 0;
}

static bool claim_number(struct uprobes *uprobes, struct error *error)
{
	if (uprobes->fd < 0 && errno == ENOENT)
		return fail(error, "this kernel has no uprobes\n  It needs CONFIG_UPROBE_EVENTS.");
	if (uprobes->fd < 0)
		return fail(error, "cannot define a uprobe in %s: %s\n  Run as root.",
			    uprobes->path, strerror(errno));
	sweep(uprobes->path, uprobes->fd, -1);
	for (uprobes->number = getpid(); !lock(uprobes->fd, F_OFD_SETLK, F_WRLCK, uprobes->number);
	     uprobes->number++)
		if (errno != EAGAIN || uprobes->number > getpid() + SHRT_MAX)
			return fail(error, "cannot lock %s: %s", uprobes->path, strerror(errno));
	return start_sweeper(uprobes) ||
	       fail(error, "cannot start the process that removes uprobes if plumb is killed");
}

struct uprobes *uprobes_new(const char *tracefs, struct error *error)
{
	struct uprobes *uprobes = allocate_zeroed(1, sizeof *uprobes);

	uprobes->path = format_string("%s/uprobe_events", tracefs);
	uprobes->fd = open_definitions(uprobes->path);
	if (claim_number(uprobes, error))
		return uprobes;
	uprobes_free(uprobes);
	return NULL;
}

const char *uprobes_define(struct uprobes *uprobes, struct arena *arena, const char *path,
			   const struct offset_list *offsets, bool on_return, struct error *error)
{
	/* Named by its descriptor, since a definition cannot hold a path with spaces. */
	int binary = file_open_regular(path);
	unsigned index = uprobes->count++;
	bool is_defined = binary >= 0;

	for (size_t i = 0; is_defined && i < offsets->count; i++)
		is_defined = dprintf(uprobes->fd,
				     "%c:" SYSTEM_PREFIX "%ld/probe%u /proc/self/fd/%d:0x%" PRIx64
				     "%s\n",
				     on_return ? 'r' : 'p', uprobes->number, index, binary,
				     offsets->items[i], on_return ? " retval=$retval" : "") > 0;
	file_close(binary);
	if (is_defined)
		return arena_format(arena, SYSTEM_PREFIX "%ld:probe%u", uprobes->number, index);
	error_set(error, "cannot define a uprobe in %s: %s", path, strerror(errno));
	return NULL;
}

void uprobes_free(struct uprobes *uprobes)
{
	if (!uprobes)
		return;
	if (uprobes->count)
		sweep(uprobes->path, uprobes->fd, uprobes->number);
	file_close(uprobes->fd);
	free(uprobes->path);
	free(uprobes);
}
