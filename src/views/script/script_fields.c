#include "views/script/script_fields.h"

#include "base/clock.h"
#include "views/tracepoint/tracepoint_text.h"

#include <inttypes.h>

static void print_comm(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%*s ", input->has_stack ? 0 : 16, input->resolved->thread->comm);
}

static void print_pid(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%5d%c", input->resolved->sample.pid,
		      input->effects & SHOWS_TID ? '/' : ' ');
}

static void print_tid(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%*d ", input->effects & SHOWS_PID ? -5 : 5,
		      input->resolved->sample.tid);
}

static void print_cpu(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "[%03d] ", input->resolved->sample.cpu);
}

static void print_misc(struct buffer *out, const struct field_input *input)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
									      "G", "g", "",  "" };

	buffer_format(out, "%-6s",
		      modes[input->resolved->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK]);
}

static void print_time(struct buffer *out, const struct field_input *input)
{
	uint64_t time = input->resolved->sample.time;

	buffer_format(out, "%5" PRIu64 ".%0*" PRIu64 ": ", time / NS_PER_SECOND,
		      input->nanoseconds ? 9 : 6,
		      time % NS_PER_SECOND / (input->nanoseconds ? 1 : 1000));
}

static void print_period(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%10" PRIu64 " ", input->resolved->sample.period);
}

static void print_event(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%*s: ", input->event_name_width, input->resolved->sample.event->name);
}

static void print_trace(struct buffer *out, const struct field_input *input)
{
	tracepoint_text_leave_gap(input->trace, out, &input->resolved->sample);
}

static void print_addr(struct buffer *out, const struct field_input *input)
{
	buffer_format(out, "%16" PRIx64, input->resolved->sample.address);
}

static void print_ip(struct buffer *out, const struct field_input *input)
{
	if (input->has_stack)
		script_frames_add_stack(input->frames, out, input->resolved, input->effects);
	else
		script_frames_add_place(input->frames, out, input->resolved, input->effects);
}

static void print_brstack(struct buffer *out, const struct field_input *input)
{
	script_frames_add_branches(input->frames, out, input->resolved, input->effects);
}

/* As in perf, brstack wins. */
static void print_brstacksym(struct buffer *out, const struct field_input *input)
{
	if (!(input->effects & SHOWS_BRANCH_ADDRESSES))
		print_brstack(out, input);
}

// clang-format off
static const struct script_field fields[] = {
	{ "comm", "the thread's name",
	  ALWAYS_BY_DEFAULT, .print = print_comm },
	{ "pid", "the process",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_TID, .print = print_pid, .effects = SHOWS_PID },
	{ "tid", "the thread",
	  ALWAYS_BY_DEFAULT, PERF_SAMPLE_TID, .print = print_tid, .effects = SHOWS_TID },
	{ "cpu", "the CPU",
	  ALWAYS_BY_DEFAULT, PERF_SAMPLE_CPU, .print = print_cpu },
	{ "misc", "the mode: K for the kernel, U for user space",
	  NEVER_BY_DEFAULT, .print = print_misc },
	{ "time", "the time, in seconds",
	  ALWAYS_BY_DEFAULT, PERF_SAMPLE_TIME, .print = print_time },
	{ "period", "how many events the sample stands for",
	  DEFAULT_FOR_COUNTERS, .print = print_period },
	{ "event", "the event's name",
	  ALWAYS_BY_DEFAULT, .print = print_event },
	{ "trace", "a tracepoint's fields",
	  ALWAYS_BY_DEFAULT, .print = print_trace, .is_for_tracepoints = true },
	{ "addr", "the address of the data",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_ADDR, .print = print_addr },
	{ "ip", "the address of the code, or the whole stack",
	  DEFAULT_WITH_CODE, PERF_SAMPLE_IP, .print = print_ip, .effects = SHOWS_CODE },
	{ "sym", "with ip, each address's function",
	  DEFAULT_WITH_CODE, .effects = SHOWS_SYMBOL },
	{ "symoff", "with sym, how far into the function the address is",
	  DEFAULT_WITH_CODE, .effects = SHOWS_OFFSET },
	{ "dso", "with ip or branches, each address's binary",
	  DEFAULT_WITH_CODE, .effects = SHOWS_BINARY },
	{ "srcline", "with ip, each address's line of source",
	  NEVER_BY_DEFAULT, .effects = SHOWS_LINE },
	{ "brstack", "the recorded branches, by address",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstack,
	  .effects = SHOWS_BRANCH_ADDRESSES },
	{ "brstacksym", "the recorded branches, by function",
	  NEVER_BY_DEFAULT, PERF_SAMPLE_BRANCH_STACK, .print = print_brstacksym },
};
// clang-format on

_Static_assert(COUNT_OF(fields) <= MOST_SCRIPT_FIELDS, "a choice has no room for them all");

const struct script_field *script_field_at(size_t index)
{
	return index < COUNT_OF(fields) ? &fields[index] : NULL;
}
