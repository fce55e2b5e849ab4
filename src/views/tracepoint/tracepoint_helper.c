#include "views/tracepoint/tracepoint_helper.h"

#ifdef HAVE_TRACEEVENT
#include "views/tracepoint/tracepoint_plain.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

/* A request takes a few milliseconds. */
enum { CPU_SECONDS_FOR_A_REQUEST = 1, LARGEST_MESSAGE = 128 * 1024 * 1024 };

enum message_kind { REQUEST, ANSWERS, WHICH_FUNCTION, FUNCTION };

struct message_header {
	uint32_t kind, size;
};

static bool transfer(int socket, void *bytes, size_t size, bool sends)
{
	for (char *at = bytes; size;) {
		ssize_t moved =
			sends ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);

		if (moved > 0) {
			at += moved;
			size -= (size_t)moved;
		} else if (moved == 0 || errno != EINTR) {
			return false;
		}
	}
	return true;
}

static bool send_message(int socket, enum message_kind kind, const void *bytes, size_t size)
{
	struct message_header header = { kind, (uint32_t)size };

	return transfer(socket, &header, sizeof header, true) &&
	       transfer(socket, (void *)bytes, size, true);
}

/* Replaces `body`. Returns the kind, or -1. */
static int receive_message(int socket, struct buffer *body)
{
	struct message_header header;

	body->count = 0;
	if (!transfer(socket, &header, sizeof header, false) || header.size > LARGEST_MESSAGE ||
	    !transfer(socket, array_extend(body, header.size), header.size, false))
		return -1;
	return (int)header.kind;
}

/* The helper's side. It frees nothing, as it ends with _exit. */

struct parsed_format {
	bool was_tried;
	struct tep_event *event;
};

struct named_address {
	uint64_t start;
	char *name;
};

struct server {
	const struct tracing *tracing;
	struct tep_handle *library;
	struct parsed_format *formats;
	struct trace_seq line;
	struct map name_by_address;
	ARRAY(struct named_address) names;
	struct buffer message;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): the library's signature */
static char *ask_for_function(void *context, unsigned long long *address, char **module)
{
	struct server *server = context;
	uint32_t *index = map_slot(&server->name_by_address, *address, 0);

	if (*index == MAP_ABSENT) {
		if (!send_message(STDIN_FILENO, WHICH_FUNCTION, address, sizeof *address) ||
		    receive_message(STDIN_FILENO, &server->message) != FUNCTION)
			_exit(EXIT_FAILURE);

		struct cursor reply =
			cursor_over(server->message.items, server->message.count, false);
		uint64_t start = cursor_u64(&reply);

		*index = (uint32_t)server->names.count;
		array_push(&server->names,
			   (struct named_address){ start, copy_string(cursor_string(&reply)) });
	}

	const struct named_address *named = &server->names.items[*index];

	*address = named->start;
	*module = NULL;
	return *named->name ? named->name : NULL;
}

/* The library prints "%ld" with this host's long, so that a 32-bit -2 would be 4294967294. */
static void narrow_longs(char *format)
{
	char *at = strstr(format, "print fmt: \"");

	for (at = at ? strchr(at, '"') + 1 : NULL; at && *at && *at != '"'; at++) {
		if (*at == '\\' && at[1]) {
			at++;
		} else if (*at == '%' && at[1]) {
			at += 1 + strspn(at + 1, "-+ #0123456789.*");
			if (*at && strchr("lzt", *at) && at[1] && strchr("diuxXo", at[1]))
				memmove(at, at + 1, strlen(at));
			at -= *at != '%';
		}
	}
}

static bool has_failed(const struct tep_event *event)
{
	return (unsigned)event->flags & TEP_EVENT_FL_FAILED;
}

static struct tep_event *parse_format(struct server *server, uint32_t index)
{
	const struct tracepoint *tracepoint = server->tracing->formats.items[index];
	struct parsed_format *parsed = &server->formats[index];

	if (!parsed->was_tried) {
		char *text = copy_string(tracepoint->text);

		if (server->tracing->machine.long_size == 4)
			narrow_longs(text);
		parsed->was_tried = true;
		if (tep_parse_format(server->library, &parsed->event, text, strlen(text),
				     tracepoint->system) != 0 ||
		    has_failed(parsed->event))
			parsed->event = NULL;
		free(text);
	}
	return parsed->event;
}

static void answer(struct server *server, struct cursor *request, struct buffer *answers)
{
	struct tep_event *event = parse_format(server, cursor_u32(request));
	uint32_t size = cursor_u32(request);
	/* An aligned copy, in which the last string has an end. */
	struct tep_record record = { .size = (int)size, .data = allocate_zeroed(size + 8, 1) };

	memcpy(record.data, cursor_take(request, size), size);
	trace_seq_reset(&server->line);
	if (event && tep_find_event_by_record(server->library, &record) == event)
		tep_print_event(server->library, &server->line, &record, "%s", TEP_PRINT_INFO);
	/* It finds some formats to be beyond it only when it runs them. */
	if (event && !has_failed(event) && server->line.len <= LONGEST_TRACEPOINT_TEXT)
		buffer_add(answers, server->line.buffer,
			   strnlen(server->line.buffer, server->line.len));
	buffer_fill(answers, 0, 1);
	free(record.data);
}

static void detach(int socket)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_DUMPABLE, 0); /* a crash is expected, and worth no core file */
	dup2(socket, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
}

static void serve(const struct tracing *tracing)
{
	const struct itimerval limit = { .it_value.tv_sec = CPU_SECONDS_FOR_A_REQUEST };
	struct server server = {
		.tracing = tracing,
		.library = allocated(tep_alloc()),
		.formats = allocate_zeroed(tracing->formats.count, sizeof *server.formats),
	};
	struct buffer request = { 0 }, answers = { 0 };

	setitimer(ITIMER_PROF, &limit, NULL);
	trace_seq_init(&server.line);
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_file_bigendian(server.library, tracing->machine.swapped != HOST_IS_BIG_ENDIAN);
	tep_set_local_bigendian(server.library, HOST_IS_BIG_ENDIAN);
	tep_set_long_size(server.library, tracing->machine.long_size);
	tep_set_function_resolver(server.library, ask_for_function, &server);
	tep_parse_printk_formats(server.library, tracing->printk_formats);
	while (receive_message(STDIN_FILENO, &request) == REQUEST) {
		setitimer(ITIMER_PROF, &limit, NULL);
		answers.count = 0;
		for (struct cursor rest = cursor_over(request.items, request.count, false);
		     rest.left;)
			answer(&server, &rest, &answers);
		send_message(STDIN_FILENO, ANSWERS, answers.items, answers.count);
	}
	_exit(EXIT_SUCCESS);
}

/* plumb's side. */

static bool start(struct tracepoint_helper *helper)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;

	pid_t pid = fork();

	if (pid == 0) {
		detach(ends[1]);
		serve(helper->tracing);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	helper->pid = pid;
	helper->socket = ends[0];
	helper->formats_at_start = helper->tracing->formats.count;
	return true;
}

static bool tell_function(const struct tracepoint_helper *helper, struct buffer *message)
{
	struct cursor question = cursor_over(message->items, message->count, false);
	uint64_t address = cursor_u64(&question);
	const char *name = helper->name_function(helper->context, &address);

	message->count = 0;
	buffer_add_u64(message, address);
	buffer_add_padded(message, name ? name : "", 1);
	return send_message(helper->socket, FUNCTION, message->items, message->count);
}

void tracepoint_helper_ask(struct tracepoint_helper *helper, struct cursor request)
{
	/* A pipe may have brought more. */
	if (helper->formats_at_start != helper->tracing->formats.count)
		tracepoint_helper_stop(helper);
	/* If it has died, waiting for the answer shows that. */
	if (helper->pid || start(helper))
		send_message(helper->socket, REQUEST, request.at, request.left);
}

enum helper_result tracepoint_helper_await(struct tracepoint_helper *helper, struct buffer *answers)
{
	struct buffer message = { 0 };
	int kind;

	if (!helper->pid)
		return HELPER_IS_ABSENT;
	do
		kind = receive_message(helper->socket, &message);
	while (kind == WHICH_FUNCTION && tell_function(helper, &message));
	if (kind == ANSWERS)
		buffer_move(answers, &message);
	else
		tracepoint_helper_stop(helper);
	array_free(&message);
	return kind == ANSWERS ? HELPER_ANSWERED : HELPER_DIED;
}

void tracepoint_helper_stop(struct tracepoint_helper *helper)
{
	if (!helper->pid)
		return;
	close(helper->socket);
	kill(helper->pid, SIGKILL);
	waitpid(helper->pid, NULL, 0);
	helper->pid = 0;
}
#else
void tracepoint_helper_ask(struct tracepoint_helper *helper, struct cursor request)
{
	(void)helper;
	(void)request;
}

enum helper_result tracepoint_helper_await(struct tracepoint_helper *helper, struct buffer *answers)
{
	(void)helper;
	(void)answers;
	return HELPER_IS_ABSENT;
}

void tracepoint_helper_stop(struct tracepoint_helper *helper)
{
	(void)helper;
}
#endif
