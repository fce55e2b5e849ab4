#include "commands/stat/stat_options.h"

#include "base/text.h"
#include "capture/events/event_open.h"
#include "views/stat/stat_line.h"
#include "views/text/json.h"

#include <unistd.h>

static bool set_descriptor(void *member, const char *value, struct error *error)
{
	uint64_t number;

	if (!option_set_number(&number, value, error))
		return false;
	*(int *)member = (int)number;
	return true;
}

static bool add_detail(void *member, const char *value, struct error *error)
{
	unsigned *detail = member;

	(void)error;
	*detail = value ? *detail + 1 : 0;
	return true;
}

static bool set_separator(void *member, const char *value, struct error *error)
{
	return option_set_text(member, text_equals(value, "\\t") ? "\t" : value, error);
}

#define AT(member) offsetof(struct stat_settings, member)

const struct option_spec stat_options[] = {
	{ 'd', "detailed", VALUE_NONE, NULL, add_detail, AT(detail),
	  "also count data caches; twice: instruction caches and TLBs;\nthree times: prefetches" },
	{ 'n', "null", VALUE_NONE, NULL, option_set_flag, AT(no_events), "only measure the time" },
	{ 'i', "no-inherit", VALUE_NONE, NULL, option_set_flag, AT(no_inherit),
	  "leave out the threads and processes that the target starts" },
	{ 'A', "no-aggr", VALUE_NONE, NULL, option_set_flag, AT(per_cpu), "a row for each CPU" },
	{ 0, "per-thread", VALUE_NONE, NULL, option_set_flag, AT(per_thread),
	  "a row for each thread, also for those that have ended" },
	{ 0, "no-ptrace", VALUE_NONE, NULL, option_set_flag, AT(no_ptrace),
	  "with --per-thread: leave the target untraced, and estimate" },
	{ 'r', "repeat", VALUE_REQUIRED, "N", option_set_number, AT(runs),
	  "run the command N times, and show means with their spread;\n0: show each run, until Ctrl-C" },
	{ 0, "pre", VALUE_REQUIRED, "COMMAND", option_set_text, AT(before),
	  "run this shell command before each run" },
	{ 0, "post", VALUE_REQUIRED, "COMMAND", option_set_text, AT(after), "and this one after" },
	{ 'I', "interval-print", VALUE_REQUIRED, "MS", option_set_number, AT(interval_ms),
	  "show the counts of each interval of this length" },
	{ 0, "interval-count", VALUE_REQUIRED, "N", option_set_number, AT(interval_count),
	  "stop after this many intervals" },
	{ 0, "timeout", VALUE_REQUIRED, "MS", option_set_number, AT(timeout_ms),
	  "stop after this long" },
	{ 0, "scale", VALUE_NONE, NULL, option_set_flag, AT(scales),
	  "make up for turns that events wait (default; or --no-scale)" },
	{ 'B', "big-num", VALUE_NONE, NULL, option_set_flag, AT(groups_digits),
	  "write numbers as the locale does (default; or --no-big-num)" },
	{ 'x', "field-separator", VALUE_REQUIRED, "TEXT", set_separator, AT(layout.separator),
	  "print fields with this between them" },
	{ 'j', "json-output", VALUE_NONE, NULL, option_set_flag, AT(layout.json),
	  "print a JSON object for each line (also --json)" },
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "print to this file (default: standard error)" },
	{ 0, "append", VALUE_NONE, NULL, option_set_flag, AT(appends),
	  "keep what that file holds" },
	{ 0, "log-fd", VALUE_REQUIRED, "N", set_descriptor, AT(log_fd),
	  "print to this descriptor" },
	{ 0 },
};

static bool check_flags(const struct stat_settings *settings, struct error *error)
{
	const struct target *target = &settings->target;
	bool repeats = settings->runs != 1;
	const struct {
		bool holds;
		const char *message;
	} mistakes[] = {
		{ settings->layout.json && settings->layout.separator,
		  "-x and --json are different layouts; give only one" },
		{ settings->output && settings->log_fd != STDERR_FILENO,
		  "-o and --log-fd both say where to print; give only one" },
		{ settings->per_cpu && settings->per_thread,
		  "-A and --per-thread ask for different rows; give only one" },
		{ settings->no_events && (settings->recording.events.count || settings->detail),
		  "-n counts no events, so it cannot go with -e or -d" },
		{ settings->no_ptrace && !settings->per_thread,
		  "--no-ptrace is for --per-thread, since nothing else traces" },
		{ settings->appends && !settings->output, "--append needs -o" },
		{ settings->interval_count && !settings->interval_ms, "--interval-count needs -I" },
		{ repeats && !settings->command, "-r needs a command to repeat" },
		{ repeats && settings->interval_ms, "-I shows one run, so it cannot go with -r" },
		{ repeats && settings->per_thread,
		  "each run has threads of its own, so --per-thread cannot go with -r" },
		{ target->cpus.count && (target_names_tasks(target) || settings->per_thread),
		  "threads are counted on all CPUs, so -C cannot go with -p, -t, -u or --per-thread" },
		{ target->cgroups.count && settings->per_thread,
		  "a cgroup is counted by CPU, so -G cannot go with --per-thread" },
	};

	for (size_t i = 0; i < COUNT_OF(mistakes); i++)
		if (mistakes[i].holds)
			return fail(error, "%s", mistakes[i].message);
	return !settings->layout.json || json_is_available(error);
}

static bool has_hardware_event(uint64_t config)
{
	return !event_refusal_to_count(PERF_TYPE_HARDWARE, config);
}

static bool add_default_events(struct stat_settings *settings, struct error *error)
{
	const struct target *target = &settings->target;
	bool on_cpus = target_takes_all_tasks(target, settings->command);
	const char *const lists[] = {
		on_cpus ? "cpu-clock" : "task-clock",
		"context-switches,cpu-migrations,page-faults,cycles",
		has_hardware_event(PERF_COUNT_HW_STALLED_CYCLES_FRONTEND)
			? "stalled-cycles-frontend"
			: NULL,
		has_hardware_event(PERF_COUNT_HW_STALLED_CYCLES_BACKEND) ? "stalled-cycles-backend"
									 : NULL,
		"instructions,branches,branch-misses",
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (lists[i] && !event_list_add(&settings->events, lists[i], error))
			return false;
	return true;
}

static bool add_detailed_events(struct stat_settings *settings, struct error *error)
{
	static const char *const lists[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};

	for (size_t i = 0; i < size_min(settings->detail, COUNT_OF(lists)); i++)
		if (!event_list_add(&settings->events, lists[i], error))
			return false;
	return true;
}

bool stat_settings_settle(struct stat_settings *settings, struct error *error)
{
	bool needs_defaults = !settings->recording.events.count && !settings->no_events;
	struct stat_layout *layout = &settings->layout;
	struct target *target = &settings->target;

	if (!check_flags(settings, error) ||
	    (needs_defaults && !add_default_events(settings, error)) ||
	    !add_detailed_events(settings, error) ||
	    !target_settle(target, settings->command, settings->recording.events.count, error))
		return false;
	if (settings->per_cpu && target->kind != TARGET_CPUS)
		return fail(error, "-A has a row for each CPU, so it needs -a or -C");
	if (settings->per_cpu || settings->per_thread)
		layout->rows = settings->per_cpu ? STAT_BY_CPU : STAT_BY_THREAD;
	layout->hides_zeroes =
		settings->per_thread && (target->kind == TARGET_CPUS || target->user);
	return true;
}
