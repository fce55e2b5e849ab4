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

static bool set_faults(void *member, const char *value, struct error *error)
{
	struct fault_choice *faults = member;
	bool wants_all = value && text_equals(value, "all");

	faults->major = !value || wants_all || text_equals(value, "maj");
	faults->minor = wants_all || (value && text_equals(value, "min"));
	return faults->major || faults->minor || fail(error, "'%s' is not all, maj or min", value);
}

static bool set_summary_mode(void *member, const char *value, struct error *error)
{
	*(bool *)member = text_equals(value, "total");
	if (text_equals(value, "cgroup"))
		return fail(
			error,
			"plumb lacks the mode 'cgroup'\n  For one of them: -G NAME --summary-mode=total");
	return *(bool *)member || text_equals(value, "thread") ||
	       fail(error, "'%s' is not thread or total", value);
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
	{ 0, "errno-summary", VALUE_NONE, NULL, option_set_flag, AT(log.summary.shows_errors),
	  "count each error in them (implies -s, unless -S is given)" },
	{ 0, "summary-mode", VALUE_REQUIRED, "MODE", set_summary_mode,
	  AT(log.summary.merges_threads), "a table for each thread (default), or one total" },
	{ 0, "max-summary", VALUE_REQUIRED, "N", option_set_number, AT(log.summary.most_rows),
	  "only the N costliest calls in each table" },
	{ 0, "sched", VALUE_NONE, NULL, option_set_flag, AT(log.summary.shows_run_time),
	  "add each thread's time on a CPU to its table" },
	{ 'F', "pf", VALUE_UNLESS_OPTION, "KIND", set_faults, AT(faults),
	  "show page faults: maj (default), min or all" },
	{ 0, "no-comm", VALUE_NONE, NULL, option_set_flag, AT(log.hides_comms),
	  "show a thread's id without its name" },
	{ 0, "show-cpu", VALUE_NONE, NULL, option_set_flag, AT(log.shows_cpus),
	  "show each line's CPU" },
	{ 0, "libtraceevent_print", VALUE_NONE, NULL, option_set_flag, AT(log.follows_formats),
	  "print tracepoints as their formats say, and not as calls" },
	{ 0, "kernel-syscall-graph", VALUE_NONE, NULL, option_set_flag, AT(with_kernel_frames),
	  "keep the kernel's frames in the stacks of calls" },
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
	{ 0, "sort-events", VALUE_NONE, NULL, option_is_always_so, 0, "in time order (always so)" },
	NEEDLESS(0, "bpf-summary", VALUE_NONE, NULL, "the totals are the same either way"),
	NEEDLESS(0, "force-btf", VALUE_NONE, NULL, "it has one way to print arguments"),
	NEEDLESS(0, "tool_stats", VALUE_NONE, NULL, "it counts perf's own lookups"),
	NEEDLESS(0, "proc-map-timeout", VALUE_REQUIRED, "MS", "it reads each map whole"),
	LACKING(0, "print-sample", "Use plumb trace record, and then plumb script."),
	LACKING(0, "bitmask-list", "--libtraceevent_print shows a mask as the kernel does."),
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
