#include "commands/trace/trace_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "commands/common/record_options.h"
#include "session/filter_syntax.h"

#include <stddef.h>

static bool add_events(void *member, const char *value, struct error *error)
{
	(void)error;
	array_push(&((struct trace_settings *)member)->selectors,
		   (struct trace_selector){ value, false });
	return true;
}

static bool add_filter(void *member, const char *value, struct error *error)
{
	(void)error;
	array_push(&((struct trace_settings *)member)->selectors,
		   (struct trace_selector){ value, true });
	return true;
}

static bool set_duration(void *member, const char *value, struct error *error)
{
	char *end;
	double milliseconds = strtod(value, &end);

	if (end == value || *end || !(milliseconds >= 0 && milliseconds < 1e12))
		return fail(error, "'%s' is not a number of milliseconds", value);
	*(uint64_t *)member = (uint64_t)(milliseconds * NS_PER_MS);
	return true;
}

static bool add_numbers(void *member, const char *value, struct error *error)
{
	return filter_add_numbers(member, value, error);
}

#define AT(member) offsetof(struct trace_settings, member)

const struct option_spec trace_options[] = {
	{ 'e', "event", VALUE_REQUIRED, "LIST", add_events, 0,
	  "only these system calls, such as 'open*,close', file for those that\n"
	  "take a path, or '!futex,read' for all others; and any other events" },
	{ 0, "expr", VALUE_REQUIRED, "LIST", add_events, 0, "the same" },
	{ 0, "filter", VALUE_REQUIRED, "TEST", add_filter, 0,
	  "for the last tracepoint of the -e before it" },
	{ 0, "syscalls", VALUE_NONE, NULL, option_set_flag, AT(shows_calls),
	  "show system calls even if -e names only other events" },
	{ 0, "duration", VALUE_REQUIRED, "MS", set_duration, AT(log.shortest_ns),
	  "only calls that took longer than this" },
	{ 0, "failure", VALUE_NONE, NULL, option_set_flag, AT(log.only_failures),
	  "only calls that failed" },
	{ 0, "filter-pids", VALUE_REQUIRED, "LIST", add_numbers, AT(log.hidden),
	  "leave out these processes" },
	{ 0, "max-events", VALUE_REQUIRED, "N", option_set_count, AT(log.max_events),
	  "stop after showing this many" },
	{ 's', "summary", VALUE_NONE, NULL, option_set_flag, AT(log.only_summary),
	  "show only each thread's totals" },
	{ 'S', "with-summary", VALUE_NONE, NULL, option_set_flag, AT(log.with_summary),
	  "show them after the calls" },
	{ 0, "errno-summary", VALUE_NONE, NULL, option_set_flag, AT(log.with_error_summary),
	  "count each error in them (implies -s, unless -S is given)" },
	{ 'T', "time", VALUE_NONE, NULL, option_set_flag, AT(log.absolute_times),
	  "show the clock's time, and not that since the first event" },
	{ 0, "call-graph", VALUE_REQUIRED, "METHOD", option_set_call_graph, AT(stacks),
	  "show each call's stack, by dwarf, fp or lbr as in record" },
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(max_stack),
	  "show stacks, and cut them after N frames" },
	{ 0, "min-stack", VALUE_REQUIRED, "N", option_set_count, AT(log.min_stack),
	  "show stacks, and only the calls that have at least N frames" },
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "where to write, or - for standard output (default: standard error)" },
	{ 'm', "mmap-pages", VALUE_REQUIRED, "SIZE", option_set_ring_size, AT(ring_size),
	  "each CPU's ring, in pages or as 512K, 4M..." },
	{ 0, "no-inherit", VALUE_NONE, NULL, option_set_flag, AT(no_inherit),
	  "leave out new threads and children" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose),
	  "print each event's attributes" },
	{ 0 },
};

void trace_settings_free(struct trace_settings *settings)
{
	struct syscall_log_settings *log = &settings->log;

	array_for_each (pattern, &log->event_patterns)
		free(*pattern);
	array_free(&log->event_patterns);
	array_free(&log->pids.ranges);
	array_free(&log->tids.ranges);
	array_free(&log->cpus.ranges);
	array_free(&log->hidden.ranges);
	array_free(&settings->selectors);
}
