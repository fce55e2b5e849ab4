/* A plumb's probes are in the system "plumb_N", and it holds a lock on byte N of their file. The
 * kernel drops that lock however the process ends, and all namespaces see it. So probes whose byte
 * is free are litter, which anyone may remove. */
#include "capture/events/own_probes.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/host/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_PREFIX "plumb_"

enum { REMOVAL_TRIES = 1200, REMOVAL_PAUSE_US = 50 * 1000 };

struct own_probes {
	char *path; /* of uprobe_events or kprobe_events */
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
static void run_sweeper(const struct own_probes *probes)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "probe-sweeper");
	closefrom(0);

	int fd = chdir("/") == 0 ? open_definitions(probes->path) : -1;

	if (!lock(fd, F_OFD_SETLKW, F_WRLCK, probes->number))
		return;
	for (int i = 0; i < REMOVAL_TRIES && !sweep(probes->path, fd, probes->number); i++)
		usleep(REMOVAL_PAUSE_US);
}

/* It is no child of ours and in a session of its own, so that nothing waits for it, and a signal to
 * our process group spares it. */
static bool start_sweeper(const struct own_probes *probes)
{
	pid_t middle = fork();
	int status = 0;

	if (middle == 0) {
		pid_t sweeper = setsid() < 0 ? -1 : fork();

		if (sweeper == 0)
			run_sweeper(probes);
		_exit(sweeper < 0);
	}
	while (middle > 0 && waitpid(middle, &status, 0) < 0 && errno == EINTR)
		;
	return middle > 0 && status == 0;
}

static bool claim_number(struct own_probes *probes, bool in_kernel, struct error *error)
{
	if (probes->fd < 0)
		return tracefs_explain_no_probes(probes->path, in_kernel, error);
	sweep(probes->path, probes->fd, -1);
	for (probes->number = getpid(); !lock(probes->fd, F_OFD_SETLK, F_WRLCK, probes->number);
	     probes->number++)
		if (errno != EAGAIN || probes->number > getpid() + SHRT_MAX)
			return fail(error, "cannot lock %s: %s", probes->path, strerror(errno));
	return start_sweeper(probes) ||
	       fail(error, "cannot start the process that removes probes if plumb is killed");
}

struct own_probes *own_probes_new(const char *tracefs, bool in_kernel, struct error *error)
{
	struct own_probes *probes = allocate_zeroed(1, sizeof *probes);

	probes->path = tracefs_probes_path(tracefs, in_kernel);
	probes->fd = open_definitions(probes->path);
	if (claim_number(probes, in_kernel, error))
		return probes;
	own_probes_free(probes);
	return NULL;
}

const char *own_probes_define(struct own_probes *probes, struct arena *arena,
			      const struct probe_sites *sites, struct error *error)
{
	const char *name =
		arena_format(arena, SYSTEM_PREFIX "%ld:probe%u", probes->number, probes->count++);

	array_for_each (site, sites)
		if (!tracefs_define_probe(probes->fd, name, site, error))
			return NULL;
	return name;
}

void own_probes_free(struct own_probes *probes)
{
	if (!probes)
		return;
	if (probes->count)
		sweep(probes->path, probes->fd, probes->number);
	file_close(probes->fd);
	free(probes->path);
	free(probes);
}
