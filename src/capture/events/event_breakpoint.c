#include "capture/events/event_draft.h"

#include <ctype.h>
#include <linux/hw_breakpoint.h>

#define USAGE "\n  Write mem:ADDRESS[/LENGTH][:ACCESS], such as mem:0x404028/8:w."

/* Instructions have one length on x86, where it must be given as that of a long. */
#if defined(__x86_64__) || defined(__i386__)
enum { INSTRUCTION_LENGTH = sizeof(long) };
#else
enum { INSTRUCTION_LENGTH = HW_BREAKPOINT_LEN_4 };
#endif

static uint32_t access_of(const char *letters, size_t count)
{
	uint32_t access = 0;

	for (size_t i = 0; i < count; i++) {
		int letter = tolower((unsigned char)letters[i]);

		if (!strchr("rwx", letter))
			return 0;
		access |= letter == 'r'	  ? HW_BREAKPOINT_R
			  : letter == 'w' ? HW_BREAKPOINT_W
					  : HW_BREAKPOINT_X;
	}
	return access;
}

static bool take_number(struct arena *arena, const char **at, uint64_t *number)
{
	size_t length = strcspn(*at, "/:");

	*at += length;
	return event_syntax_number(arena_copy_text(arena, *at - length, length), number);
}

bool event_breakpoint_parse(struct arena *arena, const char *text, struct event_draft *draft,
			    struct error *error)
{
	const char *at = text;
	uint64_t address, length = 0;

	if (!take_number(arena, &at, &address))
		return fail(error, "the breakpoint 'mem:%s' has no valid address" USAGE, text);
	if (*at == '/' && (at++, !take_number(arena, &at, &length) || !length))
		return fail(error, "the breakpoint 'mem:%s' has no valid length" USAGE, text);

	size_t letter_count = *at ? strcspn(at + 1, ":") : 0;
	uint32_t access = letter_count ? access_of(at + 1, letter_count) : 0;

	if (access)
		at += 1 + letter_count;
	if ((access & HW_BREAKPOINT_X) && access != HW_BREAKPOINT_X)
		return fail(error, "the breakpoint 'mem:%s' cannot watch both code and data", text);
	if (!access && *at && !event_modifiers_are_valid(at + 1))
		return fail(error,
			    "the access of the breakpoint 'mem:%s' is not r, w, rw or x" USAGE,
			    text);
	if (!length)
		length = access == HW_BREAKPOINT_X ? INSTRUCTION_LENGTH : HW_BREAKPOINT_LEN_4;
	draft->attr.type = PERF_TYPE_BREAKPOINT;
	draft->attr.bp_addr = address;
	draft->attr.bp_len = length;
	draft->attr.bp_type = access ? access : HW_BREAKPOINT_RW;
	draft->name = arena_format(arena, "mem:%.*s", (int)(at - text), text);
	draft->modifiers = *at ? at + 1 : "";
	return true;
}
