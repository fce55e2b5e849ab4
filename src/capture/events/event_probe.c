/* uprobe:BINARY:FUNCTION, kprobe:FUNCTION and their forms for returns. */
#include "capture/events/event_draft.h"

bool event_probe_parse(struct arena *arena, const char *text, struct event_draft *draft,
		       struct error *error)
{
	struct probe_request *probe = &draft->terms.probe;
	const char *function = strchr(text, ':') + 1;

	probe->kind = (*text | 0x20) == 'k' ? PROBE_KERNEL : PROBE_USER;
	probe->on_return = event_syntax_after(text + 1, "ret");

	const char *prefix =
		arena_format(arena, "%c%sprobe", *text | 0x20, probe->on_return ? "ret" : "");

	if (probe->kind == PROBE_USER) {
		probe->binary = arena_copy_text(arena, function, strcspn(function, ":"));
		function += strlen(probe->binary);
		function += *function == ':';
	}

	size_t length = event_syntax_function_length(function);

	if (probe->binary && (!*probe->binary || !length))
		return fail(error,
			    "'%s' does not name a binary and a function\n"
			    "  Write %s:BINARY:FUNCTION, such as %s:libc:malloc.",
			    text, prefix, prefix);
	if (!length)
		return fail(error, "'%s' names no function\n  Write one, such as %s:tcp_sendmsg.",
			    text, prefix);
	probe->point = arena_copy_text(arena, function, length);
	draft->name = arena_format(arena, "%s:%s%s%s", prefix, probe->binary ? probe->binary : "",
				   probe->binary ? ":" : "", probe->point);
	draft->modifiers = function + length + (function[length] != '\0');
	draft->terms.kind = EVENT_PROBE;
	draft->attr.type = PERF_TYPE_TRACEPOINT;
	return true;
}
