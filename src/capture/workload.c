#include "capture/workload.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_child(int link, char *const arguments[], bool output_to_stderr)
{
	char go;

	if (read(link, &go, 1) == 1) {
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(arguments[0], arguments);

		int cause = errno;

		file_write_all(link, &cause, sizeof cause);
	}
	_exit(EXIT_FAILURE);
}

bool workload_prepare(struct workload *workload, char *const arguments[], bool output_to_stderr,
		      struct error *error)
{
	int link[2];

	*workload = (struct workload){ .name = arguments[0], .link = -1 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
		return fail(error, "cannot start %s: %s", workload->name, strerror(errno));

	pid_t pid = fork();

	if (pid == 0) {
		close(link[0]);
		run_child(link[1], arguments, output_to_stderr);
	}
	file_close(link[1]);
	workload->link = link[0];
	if (pid < 0)
		return fail(error, "cannot start %s: %s", workload->name, strerror(errno));
	workload->pid = pid;
	return true;
}

static void close_link(struct workload *workload)
{
	file_close(workload->link);
	workload->link = -1;
}

bool workload_start(struct workload *workload, struct error *error)
{
	int cause = 0;

	/* A successful exec closes the other end without a word. */
	if (send(workload->link, "", 1, MSG_NOSIGNAL) != 1 ||
	    read(workload->link, &cause, sizeof cause) < 0)
		cause = errno;
	close_link(workload);
	return !cause || fail(error, "cannot run %s: %s", workload->name, strerror(cause));
}

static bool wait_for(struct workload *workload, int options)
{
	if (workload->pid && waitpid(workload->pid, &workload->status, options) != 0)
		workload->pid = 0;
	return !workload->pid;
}

bool workload_has_ended(struct workload *workload)
{
	return wait_for(workload, WNOHANG);
}

void workload_end(struct workload *workload)
{
	close_link(workload);
	if (workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	wait_for(workload, 0);
}
