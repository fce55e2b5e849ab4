#include "capture/counting/thread_counts.h"

#include "base/file.h"
#include "capture/counting/thread_follower.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

struct thread_counts {
	pid_t follower;
	int requests, answers;
	size_t event_count;
	struct error why_estimated;
};

/* One is sent at the start, and one for each byte of request. The owners and counts follow it. */
struct answer {
	bool has_failed;
	struct error text; /* why it has failed, or else why the counts are an estimate */
	size_t rows;
};

static bool send_counts(struct thread_follower *follower, int fd)
{
	const struct count_table *table = thread_follower_read(follower);
	struct answer answer = { .text = follower->why_estimated, .rows = table->owners.count };

	return file_write_all(fd, &answer, sizeof answer) &&
	       file_write_all(fd, table->owners.items, answer.rows * sizeof(struct count_owner)) &&
	       file_write_all(fd, table->counts.items, table->counts.count * sizeof(struct count));
}

/* The terminal's signals must not stop the follower, or the target could not act on its own. */
static int take_only_child_signals(void)
{
	sigset_t set;

	setpgid(0, 0);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGALRM, SIG_DFL);
	sigfillset(&set);
	sigdelset(&set, SIGALRM);
	sigprocmask(SIG_SETMASK, &set, NULL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Its end closes the counters and detaches from all threads, which keep their signals and stops. */
static _Noreturn void serve(const struct thread_counts_settings *settings, int requests,
			    int answers)
{
	struct thread_follower follower = { .settings = settings };
	struct pollfd fds[] = { { requests, POLLIN, 0 }, { take_only_child_signals(), POLLIN, 0 } };
	struct answer failure = { .has_failed = true };
	struct signalfd_siginfo taken;
	char byte;

	if (!thread_follower_attach(&follower, &failure.text)) {
		file_write_all(answers, &failure, sizeof failure);
		_exit(EXIT_FAILURE);
	}
	for (bool wanted = send_counts(&follower, answers); wanted;) {
		poll(fds, COUNT_OF(fds), thread_follower_work(&follower));
		while (read(fds[1].fd, &taken, sizeof taken) > 0)
			;
		if (fds[0].revents)
			wanted = read(requests, &byte, 1) == 1 && send_counts(&follower, answers);
	}
	_exit(EXIT_SUCCESS);
}

static bool read_all(int fd, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(fd, (char *)bytes + done, size - done);

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

static bool has_lost_follower(struct error *error)
{
	return fail(error, "the process that counts each thread has been killed");
}

static bool receive_counts(struct thread_counts *counts, struct count_table *table,
			   struct error *error)
{
	struct answer answer;

	if (!read_all(counts->answers, &answer, sizeof answer))
		return has_lost_follower(error);
	if (answer.has_failed)
		return fail(error, "%s", answer.text.message);

	size_t cells = answer.rows * counts->event_count;

	counts->why_estimated = answer.text;
	table->event_count = counts->event_count;
	table->owners.count = table->counts.count = 0;
	return (read_all(counts->answers, array_extend(&table->owners, answer.rows),
			 answer.rows * sizeof(struct count_owner)) &&
		read_all(counts->answers, array_extend(&table->counts, cells),
			 cells * sizeof(struct count))) ||
	       has_lost_follower(error);
}

struct thread_counts *thread_counts_start(const struct thread_counts_settings *settings,
					  struct error *error)
{
	struct thread_counts *counts = allocate_zeroed(1, sizeof *counts);
	int requests[2] = { -1, -1 }, answers[2] = { -1, -1 };
	struct count_table first = { 0 };
	pid_t pid = pipe2(requests, O_CLOEXEC) || pipe2(answers, O_CLOEXEC) ? -1 : fork();

	if (pid == 0) {
		close(requests[1]);
		close(answers[0]);
		dup2(requests[0], STDIN_FILENO);
		dup2(answers[1], STDOUT_FILENO);
		close_range(STDERR_FILENO + 1, ~0U, 0); /* it needs the room for counters */
		serve(settings, STDIN_FILENO, STDOUT_FILENO);
	}
	if (pid < 0)
		error_set(error, "cannot start a process to count each thread: %s",
			  strerror(errno));
	file_close(requests[0]);
	file_close(answers[1]);
	*counts =
		(struct thread_counts){ .follower = pid,
					.requests = requests[1],
					.answers = answers[0],
					.event_count = settings->events->recording->events.count };
	if (pid < 0 || !receive_counts(counts, &first, error)) {
		thread_counts_end(counts);
		counts = NULL;
	}
	count_table_free(&first);
	return counts;
}

bool thread_counts_read(struct thread_counts *counts, struct count_table *table,
			struct error *error)
{
	return file_write_all(counts->requests, "", 1) ? receive_counts(counts, table, error)
						       : has_lost_follower(error);
}

const char *thread_counts_why_estimated(const struct thread_counts *counts)
{
	return *counts->why_estimated.message ? counts->why_estimated.message : NULL;
}

void thread_counts_end(struct thread_counts *counts)
{
	if (!counts)
		return;
	file_close(counts->requests);
	file_close(counts->answers);
	if (counts->follower > 0)
		waitpid(counts->follower, NULL, 0);
	free(counts);
}
