#include "capture/workload.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_child(int go, int outcome, char *const arguments[], bool output_to_stderr)
{
	char byte;

	if (read(go, &byte, 1) == 1) {
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(arguments[0], arguments);

		int cause = errno;

		file_write_all(outcome, &cause, sizeof cause);
	}
	_exit(EXIT_FAILURE);
}

bool workload_prepare(struct workload *workload, char *const arguments[], bool output_to_stderr,
		      struct error *error)
{
	int go[2] = { -1, -1 }, outcome[2] = { -1, -1 };
	/* Pipes, because a small board's kernel may have no sockets. */
	pid_t pid = pipe2(go, O_CLOEXEC) || pipe2(outcome, O_CLOEXEC) ? -1 : fork();

	if (pid == 0) {
		close(go[1]);
		run_child(go[0], outcome[1], arguments, output_to_stderr);
	}
	file_close(go[0]);
	file_close(outcome[1]);
	*workload = (struct workload){ .name = arguments[0], .go = go[1], .outcome = outcome[0] };
	if (pid < 0)
		return fail(error, "cannot start %s: %s", workload->name, strerror(errno));
	workload->pid = pid;
	return true;
}

static void close_pipes(struct workload *workload)
{
	file_close(workload->go);
	file_close(workload->outcome);
	workload->go = workload->outcome = -1;
}

bool workload_start(struct workload *workload, struct error *error)
{
	int cause = 0;

	/* A successful exec closes the other end without a word. */
	if (write(workload->go, "", 1) != 1 || read(workload->outcome, &cause, sizeof cause) < 0)
		cause = errno;
	close_pipes(workload);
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
	close_pipes(workload);
	if (workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	wait_for(workload, 0);
}
