#include "cli/terminal.h"

#include "base/clock.h"
#include "base/statistics.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { PROGRESS_DELAY_MS = 1000, PROGRESS_INTERVAL_MS = 100 };

/* There is one terminal, and the lock is for writing to it. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t ended;
	pthread_t thread;
	const struct progress *progress; /* NULL when the thread is not running or should end */
	bool is_drawn;
} meter = { .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER };

static void erase_progress(void)
{
	if (meter.is_drawn)
		fputs(ERASE_LINE, stderr);
	meter.is_drawn = false;
}

void terminal_say(const char *message)
{
	struct arena arena = { 0 };
	char *rest = arena_format(&arena, "plumb: %s", message);

	pthread_mutex_lock(&meter.lock);
	erase_progress();
	for (const char *line; (line = strsep(&rest, "\n"));)
		fprintf(stderr, "%s\n", text_printable(&arena, line));
	pthread_mutex_unlock(&meter.lock);
	arena_free(&arena);
}

static void show_notice(void *context, const char *message)
{
	(void)context;
	terminal_say(message);
}

const struct notices terminal_notices = { .show = show_notice };

static void draw_progress(const struct progress *progress, uint64_t elapsed_ms)
{
	const char *step = progress->step;
	size_t done = progress->done, total = progress->total;

	if (!step)
		return;
	if (total)
		fprintf(stderr, ERASE_LINE "%s: %.0f%%", step,
			percent_of(size_min(done, total), total));
	else
		fprintf(stderr, ERASE_LINE "%s: %.1f s", step, (double)elapsed_ms / 1000);
	meter.is_drawn = true;
}

static void *run_meter(void *unused)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	pthread_mutex_lock(&meter.lock);
	for (uint64_t elapsed_ms = PROGRESS_DELAY_MS; meter.progress;) {
		uint64_t due = start + elapsed_ms * NS_PER_MS;
		struct timespec until = { (time_t)(due / NS_PER_SECOND),
					  (long)(due % NS_PER_SECOND) };

		if (pthread_cond_clockwait(&meter.ended, &meter.lock, CLOCK_MONOTONIC, &until) ==
			    ETIMEDOUT &&
		    meter.progress) {
			draw_progress(meter.progress, elapsed_ms);
			elapsed_ms += PROGRESS_INTERVAL_MS;
		}
	}
	erase_progress();
	pthread_mutex_unlock(&meter.lock);
	return unused;
}

void terminal_show_progress(const struct progress *progress)
{
	if (!isatty(STDERR_FILENO))
		return;
	meter.progress = progress;
	if (pthread_create(&meter.thread, NULL, run_meter, NULL) != 0)
		meter.progress = NULL;
}

void terminal_hide_progress(void)
{
	pthread_mutex_lock(&meter.lock);

	bool is_running = meter.progress;

	meter.progress = NULL;
	pthread_cond_signal(&meter.ended);
	pthread_mutex_unlock(&meter.lock);
	if (is_running)
		pthread_join(meter.thread, NULL);
}

void terminal_make_way(void)
{
	struct stat status;

	/* A pipe often leads to a pager. */
	if (isatty(STDOUT_FILENO) ||
	    (fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)))
		terminal_hide_progress();
}

size_t terminal_width(void)
{
	enum { NARROWEST = 40, USUAL = 100, WIDEST = 1000 };
	const char *stated = getenv("COLUMNS");
	struct winsize size = { 0 };
	uint64_t width = USUAL;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
		width = size.ws_col;
	else if (stated && !text_to_u64(stated, &width))
		width = USUAL;
	return width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : (size_t)width;
}

static const char *pager_command(void)
{
	const char *command = getenv("PERF_PAGER");

	if (!command)
		command = getenv("PAGER");
	return command ? command : "exec $(command -v pager || command -v less || echo cat)";
}

void terminal_write_seldom(void)
{
	static char room[128 << 10];
	struct stat status;

	if (!__fbufsize(stdout) && fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
		setvbuf(stdout, room, _IOFBF, sizeof room);
}

FILE *terminal_open_output(bool wants_pager)
{
	const char *command = pager_command();

	if (!wants_pager || !*command || !isatty(STDOUT_FILENO))
		return stdout;
	/* Quit if it fits on the screen, leave it there afterwards, and do not fold wide trees. */
	setenv("LESS", "FRSX", 0);

	FILE *pager = popen(command, "we"); // NOLINT(cert-env33-c): $PAGER is a shell command

	if (!pager)
		return stdout;
	/* The pager has the keyboard now, and quitting it early is no failure. */
	signal(SIGINT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	return pager;
}

bool terminal_close_output(FILE *out, struct error *error)
{
	if (out != stdout) {
		pclose(out);
		return true;
	}
	return (fflush(out) == 0 && !ferror(out)) ||
	       fail(error, "cannot write the output: %s", strerror(errno));
}

int terminal_conclude(bool has_succeeded, struct error *error)
{
	if (has_succeeded && terminal_close_output(stdout, error))
		return EXIT_SUCCESS;
	terminal_say(error->message);
	return EXIT_FAILURE;
}
