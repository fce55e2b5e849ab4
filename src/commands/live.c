#include "commands/live.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIPE_SIZE = 1024 * 1024 }; /* the most that any user may ask for, by default */

static void *record(void *argument)
{
	struct live *live = argument;

	live->has_failed = !recorder_run(&live->recorder, &live->error);
	close(live->pipe[1]);
	return NULL;
}

static bool start_thread(struct live *live, struct error *error)
{
	if (pipe2(live->pipe, O_CLOEXEC) != 0)
		return fail(error, "cannot make a pipe: %s", strerror(errno));
	fcntl(live->pipe[1], F_SETPIPE_SZ, PIPE_SIZE);
	snprintf(live->output, sizeof live->output, "/proc/self/fd/%d", live->pipe[1]);

	int cause = pthread_create(&live->thread, NULL, record, live);

	live->is_running = !cause;
	if (!cause)
		return true;
	close(live->pipe[0]);
	close(live->pipe[1]);
	return fail(error, "cannot start a thread: %s", strerror(cause));
}

bool live_begin(struct live *live, char **command, struct reading *reading, struct error *error)
{
	struct record_settings *settings = &live->recorder.settings;

	settings->output = live->output;
	settings->is_live = true;
	settings->no_buildid_cache = true;
	reading->input = "the live recording";
	return recorder_prepare(&live->recorder, command, error) && start_thread(live, error) &&
	       reading_begin_with(reading, fcntl(live->pipe[0], F_DUPFD_CLOEXEC, 0), error);
}

void live_stop(struct live *live)
{
	if (live->is_running)
		pthread_kill(live->thread, SIGINT);
}

/* The recorder may be waiting for room in the pipe. */
static void join(struct live *live)
{
	char unread[4096];
	ssize_t size;

	live_stop(live);
	do
		size = read(live->pipe[0], unread, sizeof unread);
	while (size > 0 || (size < 0 && errno == EINTR));
	pthread_join(live->thread, NULL);
	close(live->pipe[0]);
	live->is_running = false;
}

int live_end(struct live *live, struct reading *reading, const struct error *error)
{
	if (live->is_running)
		join(live);

	int status = recorder_end(&live->recorder);

	recorder_free(&live->recorder);
	if (reading_end(reading, live->has_failed ? &live->error : error) != EXIT_SUCCESS)
		return EXIT_FAILURE;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
