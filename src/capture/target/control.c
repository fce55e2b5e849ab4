#include "capture/target/control.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096 };

static bool add_range(struct event_control *control, char *text)
{
	uint64_t from, to,
		latest = control->switches_ms.count ? *array_last(&control->switches_ms) : 0;

	if (!text_to_range(text, &from, &to) || from >= to || to > INT32_MAX ||
	    (latest && from <= latest))
		return false;
	array_push(&control->switches_ms, from);
	array_push(&control->switches_ms, to);
	return true;
}

bool control_parse_delay(struct event_control *control, const char *text, struct error *error)
{
	char *copy = copy_string(text), *rest = copy;
	bool parsed = true;
	uint64_t delay = 1;

	control->switches_ms.count = 0;
	if (text_to_u64(text, &delay)) {
		parsed = delay <= INT32_MAX;
		if (delay)
			array_push(&control->switches_ms, delay);
	} else if (!text_equals(text, "-1")) {
		for (char *range; parsed && (range = text_next_item(&rest, ","));)
			parsed = add_range(control, range);
		parsed &= control->switches_ms.count > 0;
	}
	control->starts_off = delay;
	free(copy);
	return parsed ||
	       fail(error,
		    "'%s' is not a number of milliseconds, -1, or rising ranges such as 10-20,30-40",
		    text);
}

/* A fifo is opened both ways, so that it neither waits for the other side nor ends with it. */
static int open_end(const char *name, bool is_fifo, struct error *error)
{
	uint64_t number;
	struct stat status;
	int fd = -1;

	errno = EBADF;
	if (is_fifo)
		fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
	else if (text_to_u64(name, &number) && number <= INT32_MAX)
		fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	if (fd < 0) {
		error_set(error, "--control: cannot open %s%s: %s", is_fifo ? "" : "descriptor ",
			  name, strerror(errno));
	} else if (is_fifo && (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))) {
		error_set(error, "--control: %s is not a fifo\n  Make one with mkfifo.", name);
		close(fd);
		return -1;
	}
	return fd;
}

bool control_open(struct event_control *control, struct error *error)
{
	const char *channel = control->channel;

	if (!channel || control->is_open)
		return true;

	bool is_fifo = text_starts_with(channel, "fifo:");

	if (!is_fifo && !text_starts_with(channel, "fd:"))
		return fail(error, "--control: '%s' is not fd:CTL[,ACK] or fifo:CTL[,ACK]",
			    channel);

	char *commands = copy_string(strchr(channel, ':') + 1), *answers = commands;

	strsep(&answers, ",");
	control->is_open = true;
	control->fd = open_end(commands, is_fifo, error);
	control->ack_fd =
		answers && *answers && control->fd >= 0 ? open_end(answers, is_fifo, error) : -1;

	bool opened = control->fd >= 0 && (control->ack_fd >= 0 || !answers || !*answers);

	free(commands);
	return opened;
}

void control_start(struct event_control *control)
{
	control->started_at = clock_ns(CLOCK_MONOTONIC);
	control->switches_done = 0;
}

int control_fd(const struct event_control *control)
{
	return control->is_open ? control->fd : -1;
}

uint64_t control_time_left(const struct event_control *control)
{
	if (control->switches_done == control->switches_ms.count)
		return UINT64_MAX;

	uint64_t due = control->switches_ms.items[control->switches_done] * NS_PER_MS;
	uint64_t passed = clock_ns(CLOCK_MONOTONIC) - control->started_at;

	return due > passed ? due - passed : 0;
}

/* A command ends with a newline or a NUL, or else with what was written at once. */
static void read_commands(struct event_control *control)
{
	struct pollfd channel = { .fd = control_fd(control), .events = POLLIN };

	if (channel.fd < 0 || poll(&channel, 1, 0) != 1)
		return;

	ssize_t size =
		read(channel.fd, array_reserve(&control->input, LONGEST_COMMAND), LONGEST_COMMAND);

	control->input.count = size > 0 ? (size_t)size : 0;
	if (!size || (size < 0 && errno != EAGAIN && errno != EINTR)) {
		close(control->fd);
		control->fd = -1;
	}
}

/* Moves the first line of the input to `argument`. */
static char *take_line(struct event_control *control)
{
	struct buffer *input = &control->input;
	size_t length = strcspn(buffer_text(input), "\n"),
	       used = size_min(length + 1, input->count);

	snprintf(control->argument, sizeof control->argument, "%.*s", (int)length, input->items);
	input->count -= used;
	memmove(input->items, input->items + used, input->count);
	return control->argument;
}

bool control_next(struct event_control *control, struct control_request *request,
		  const struct notices *notices)
{
	static const char *const words[] = { "enable", "disable",  "stop",
					     "evlist", "snapshot", "ping" };

	if (!control_time_left(control)) {
		*request = (struct control_request){ control->switches_done++ % 2 ? CONTROL_DISABLE
										  : CONTROL_ENABLE,
						     "", false };
		return true;
	}
	if (!control->input.count)
		read_commands(control);
	while (control->input.count) {
		char *rest = take_line(control);
		const char *word = text_next_item(&rest, " \t"),
			   *argument = text_next_item(&rest, "");
		size_t index = word ? text_index_among(word, words, COUNT_OF(words)) : 0;

		if (index == COUNT_OF(words))
			notify(notices,
			       "--control: the command '%s' is unknown\n"
			       "  There are enable, disable, stop, ping, evlist and snapshot.",
			       word);
		*request = (struct control_request){ (enum control_command)size_min(
							     index, CONTROL_NOTHING),
						     argument ? argument : "", true };
		if (word)
			return true;
	}
	return false;
}

/* perf sends the NUL too, and its clients count on that. */
void control_acknowledge(const struct event_control *control, const struct control_request *request)
{
	if (request->was_sent && control->ack_fd >= 0)
		file_write_all(control->ack_fd, "ack\n", sizeof "ack\n");
}

void control_free(struct event_control *control)
{
	if (control->is_open) {
		file_close(control->fd);
		file_close(control->ack_fd);
	}
	control->is_open = false;
	array_free(&control->switches_ms);
	array_free(&control->input);
}
