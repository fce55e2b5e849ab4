#include "capture/target/workload.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct surroundings workload_surroundings_now(void)
{
	struct surroundings now;
	struct sigaction action;

	sigprocmask(SIG_BLOCK, NULL, &now.blocked);
	sigemptyset(&now.ignored);
	for (int number = 1; number < NSIG; number++)
		if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&now.ignored, number);
	getrlimit(RLIMIT_NOFILE, &now.open_files);
	return now;
}

static void restore(const struct surroundings *surroundings)
{
	for (int number = 1; number < NSIG; number++)
		signal(number,
		       sigismember(&surroundings->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	setrlimit(RLIMIT_NOFILE, &surroundings->open_files);
	sigprocmask(SIG_SETMASK, &surroundings->blocked, NULL);
}

static _Noreturn void run_child(int go, int outcome, char *const arguments[], bool output_to_stderr)
{
	char byte;

	/* Yama lets only ancestors trace a process, and the one that follows threads is a sibling.
	 */
	prctl(PR_SET_PTRACER, (unsigned long)getppid());
	if (write(outcome, "", 1) == 1 && read(go, &byte, 1) == 1) {
		prctl(PR_SET_PTRACER, 0UL);
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(arguments[0], arguments);

		int cause = errno;

		file_write_all(outcome, &cause, sizeof cause);
	}
	_exit(EXIT_FAILURE);
}

static bool prepare(struct workload *workload, char *const arguments[], bool output_to_stderr,
		    const struct surroundings *surroundings, struct error *error)
{
	char ready;
	int go[2] = { -1, -1 }, outcome[2] = { -1, -1 };
	/* Pipes, because a small board's kernel may have no sockets. */
	pid_t pid = pipe2(go, O_CLOEXEC) || pipe2(outcome, O_CLOEXEC) ? -1 : fork();

	if (pid == 0) {
		close(go[1]);
		if (surroundings)
			restore(surroundings);
		run_child(go[0], outcome[1], arguments, output_to_stderr);
	}
	file_close(go[0]);
	file_close(outcome[1]);
	*workload = (struct workload){ .name = arguments[0], .go = go[1], .outcome = outcome[0] };
	if (pid < 0)
		return fail(error, "cannot start %s: %s", workload->name, strerror(errno));
	workload->pid = pid;
	return read(workload->outcome, &ready, 1) == 1 ||
	       fail(error, "cannot start %s: it was killed", workload->name);
}

bool workload_prepare(struct workload *workload, char *const arguments[], bool output_to_stderr,
		      struct error *error)
{
	return prepare(workload, arguments, output_to_stderr, NULL, error);
}

bool workload_prepare_in(struct workload *workload, char *const arguments[], bool diverts_output,
			 const struct surroundings *surroundings, struct error *error)
{
	return prepare(workload, arguments, diverts_output, surroundings, error);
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
	if (workload->pid &&
	    wait4(workload->pid, &workload->status, options, &workload->usage) != 0)
		workload->pid = 0;
	return !workload->pid;
}

bool workload_has_ended(struct workload *workload)
{
	return wait_for(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
	wait_for(workload, 0);
}

void workload_end(struct workload *workload)
{
	close_pipes(workload);
	if (workload_has_ended(workload))
		return;
	kill(workload->pid, SIGTERM);
	wait_for(workload, 0);
}
