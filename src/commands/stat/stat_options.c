#include "commands/stat/stat_options.h"

#include "base/text.h"
#include "capture/events/event_open.h"
#include "capture/host/cgroups.h"
#include "cli/terminal.h"
#include "commands/stat/stat_metrics.h"
#include "probe/probe_events.h"
#include "views/text/json.h"

#include <regex.h>
#include <unistd.h>

static bool set_descriptor(void *member, const char *value, struct error *error)
{
	uint64_t number;

	if (!option_set_number(&number, value, error))
		return false;
	*(int *)member = (int)number;
	return true;
}

static bool set_separator(void *member, const char *value, struct error *error)
{
	return option_set_text(member, text_equals(value, "\\t") ? "\t" : value, error);
}

#define AT(member) offsetof(struct stat_settings, member)

const struct option_spec stat_options[] = {
	{ 'd', "detailed", VALUE_NONE, NULL, option_count_uses, AT(detail),
	  "also count data caches; twice: instruction caches and TLBs;\nthree times: prefetches" },
	{ 'n', "null", VALUE_NONE, NULL, option_set_flag, AT(no_events), "only measure the time" },
	{ 'i', "no-inherit", VALUE_NONE, NULL, option_set_flag, AT(no_inherit),
	  "leave out the threads and processes that the target starts" },
	{ 'M', "metrics", VALUE_REQUIRED, "LIST", option_add_text, AT(metric_names),
	  "count what these metrics or groups need; see `plumb list metric`" },
	{ 0, "metrics-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(metrics_folder),
	  "more of them, in perf's JSON files" },
	{ 0, "metric-only", VALUE_NONE, NULL, option_set_flag, AT(layout.only_metrics),
	  "print metrics as columns, and no counts" },
	{ 0, "topdown", VALUE_NONE, NULL, option_set_flag, AT(topdown),
	  "show what the CPU's slots for instructions were used for" },
	{ 0, "td-level", VALUE_REQUIRED, "N", option_set_number, AT(topdown_level),
	  "down to this level (default: as far as the kernel's events go)" },
	{ 'T', "transaction", VALUE_NONE, NULL, option_set_flag, AT(transactions),
	  "the same as -M transaction" },
	{ 0, "for-each-cgroup", VALUE_REQUIRED, "LIST", option_add_text, AT(cgroup_patterns),
	  "count all events in each of these cgroups, or in those that match" },
	{ 0, "cputype", VALUE_REQUIRED, "KIND", option_set_text, AT(events.only_kind),
	  "count later events only on this kind of core, such as atom" },
	{ 0, "hybrid-merge", VALUE_NONE, NULL, option_set_flag, AT(merges_kinds),
	  "add up an event's counts on all kinds of core" },
	{ 0, "percore-show-thread", VALUE_NONE, NULL, option_set_flag,
	  AT(layout.shows_threads_of_cores),
	  "with -A, show an event with the term percore for each CPU" },
	{ 0, "hide-zero-events", VALUE_NONE, NULL, option_set_flag, AT(layout.hides_zeroes),
	  "leave out counts of 0" },
	{ 0, "table", VALUE_NONE, NULL, option_set_flag, AT(layout.lists_runs),
	  "with -r, show each run's time" },
	{ 'S', "sync", VALUE_NONE, NULL, option_set_flag, AT(syncs),
	  "write cached files out before each run" },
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
	{ 0, "interval-clear", VALUE_NONE, NULL, option_set_flag, AT(layout.clears_screen),
	  "clear the screen before each" },
	{ 0, "summary", VALUE_NONE, NULL, option_set_flag, AT(has_summary),
	  "end with the counts of them all" },
	{ 0, "no-csv-summary", VALUE_NONE, NULL, option_set_flag, AT(layout.hides_summary_label),
	  "with -x, do not start those lines with the word summary" },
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
	{ 0, "quiet", VALUE_NONE, NULL, option_set_flag, AT(quiet),
	  "print no counts, as for stat record" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose),
	  "first print each counter's value and times, as they were read" },
	NEEDLESS(0, "affinity", VALUE_NONE, NULL, "it reads all counters from where it is"),
	NEEDLESS(0, "metric-no-group", VALUE_NONE, NULL, "a metric's events are not grouped"),
	NEEDLESS(0, "metric-no-merge", VALUE_NONE, NULL, "sharing events changes no metric"),
	NEEDLESS(0, "metric-no-threshold", VALUE_NONE, NULL, "it counts nothing for thresholds"),
	LACKING(0, "group", "Put the events in braces: -e '{cycles,instructions}'"),
	LACKING(0, "pmu-filter",
		"Name the PMU in the event, as in -e PMU/EVENT/, or see --cputype."),
	LACKING(0, "iostat", "Count the uncore_iio events with -e, or a metric of them with -M."),
	LACKING(0, "smi-cost",
		"It changes no setting of the machine. -e msr/smi/ counts those interrupts."),
	LACKING(0, "record-tpebs",
		"Give a metric a number in place of a latency that would be sampled."),
	LACKING(0, "tpebs-mode",
		"Give a metric a number in place of a latency that would be sampled."),
	{ 0 },
};

static bool check_flags(const struct stat_settings *settings, struct error *error)
{
	const struct target *target = &settings->target;
	bool repeats = settings->runs != 1,
	     per_thread = settings->row_choice.rows == STAT_BY_THREAD;
	bool has_metrics =
		settings->metric_names.count || settings->topdown || settings->transactions;
	const struct {
		bool holds;
		const char *message;
	} mistakes[] = {
		{ settings->layout.json && settings->layout.separator,
		  "-x and --json are different layouts; give only one" },
		{ settings->output && !settings->is_recorded && settings->log_fd != STDERR_FILENO,
		  "-o and --log-fd both say where to print; give only one" },
		{ settings->layout.lists_runs && settings->runs < 2,
		  "--table needs -r with 2 or more" },
		{ settings->topdown_level && !settings->topdown, "--td-level needs --topdown" },
		{ settings->cgroup_patterns.count && target->cgroups.count,
		  "-G and --for-each-cgroup both name cgroups; give only one" },
		{ settings->is_recorded && repeats,
		  "a recording has one run, so it cannot go with -r" },
		{ settings->is_recorded && per_thread && settings->interval_ms,
		  "a recording lists its threads first, so --per-thread cannot go with -I" },
		{ settings->no_events &&
			  (settings->recording.events.count || settings->detail || has_metrics),
		  "-n counts no events, so it cannot go with -e, -d or -M" },
		{ settings->no_ptrace && !per_thread,
		  "--no-ptrace is for --per-thread, since nothing else traces" },
		{ settings->appends && !settings->output, "--append needs -o" },
		{ settings->interval_count && !settings->interval_ms, "--interval-count needs -I" },
		{ repeats && !settings->command, "-r needs a command to repeat" },
		{ repeats && settings->interval_ms, "-I shows one run, so it cannot go with -r" },
		{ repeats && per_thread,
		  "each run has threads of its own, so --per-thread cannot go with -r" },
		{ target->cpus.count && (target_names_tasks(target) || per_thread),
		  "threads are counted on all CPUs, so -C cannot go with -p, -t, -u or --per-thread" },
		{ target->cgroups.count && per_thread,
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

struct cgroup_search {
	regex_t pattern;
	struct text_list *names;
	struct arena *arena;
};

static void take_cgroup(void *context, uint64_t id, const char *path)
{
	struct cgroup_search *search = context;
	const char *name = path[1] ? path + 1 : path;

	(void)id;
	if (regexec(&search->pattern, name, 0, NULL, 0) == 0 &&
	    !text_is_among(name, search->names->items, search->names->count))
		array_push(search->names, arena_copy_string(search->arena, name));
}

/* As in perf, a pattern must match from the start of a name. */
static bool find_cgroups(const char *word, struct cgroup_search *search, struct error *error)
{
	if (!strpbrk(word, "{}[]()|*+?^$")) {
		array_push(search->names, word);
		return true;
	}
	if (regcomp(&search->pattern, arena_format(search->arena, "^%s", word),
		    REG_EXTENDED | REG_NOSUB) != 0)
		return fail(error, "--for-each-cgroup: '%s' is not a regular expression", word);
	cgroups_for_each(take_cgroup, search);
	regfree(&search->pattern);
	return true;
}

static bool repeat_for_cgroups(struct stat_settings *settings, struct error *error)
{
	struct text_list names = { 0 };
	struct cgroup_search search = { .names = &names, .arena = &settings->recording.arena };
	size_t events = settings->recording.events.count;
	bool found = true;

	array_for_each (list, &settings->cgroup_patterns) {
		char *rest = arena_copy_string(search.arena, *list);

		for (const char *word; found && (word = text_next_item(&rest, ","));)
			found = find_cgroups(word, &search, error);
	}
	if (found && !names.count)
		found = fail(error, "--for-each-cgroup: no cgroup matches");
	if (found && names.count * events > MOST_EVENTS)
		found = fail(error, "--for-each-cgroup: %zu cgroups make over %d events",
			     names.count, MOST_EVENTS);
	if (found) {
		event_list_repeat(&settings->events, names.count - 1);
		settings->metrics.events_per_cgroup = events;
	}
	for (size_t i = 0; found && i < names.count * events; i++)
		array_push(&settings->target.cgroups, copy_string(names.items[i / events]));
	array_free(&names);
	return found;
}

static bool choose_events(struct stat_settings *settings, struct error *error)
{
	bool has_metrics =
		settings->metric_names.count || settings->topdown || settings->transactions;

	if (settings->layout.only_metrics && !has_metrics)
		array_push(&settings->metric_names, "Default");
	settings->layout.only_metrics |= settings->topdown;
	if (!stat_metrics_add(settings, error))
		return false;
	if (!settings->recording.events.count && !settings->no_events &&
	    !add_default_events(settings, error))
		return false;
	return probe_events_define(&settings->events, &settings->target, settings->command,
				   &terminal_notices, error) &&
	       add_detailed_events(settings, error) &&
	       event_list_limit_privilege(&settings->events, error) &&
	       (!settings->cgroup_patterns.count || repeat_for_cgroups(settings, error));
}

bool stat_settings_settle(struct stat_settings *settings, struct error *error)
{
	struct stat_layout *layout = &settings->layout;
	struct target *target = &settings->target;

	target->all_cpus |= settings->cgroup_patterns.count > 0;
	if (!check_flags(settings, error) || !choose_events(settings, error) ||
	    !target_settle(target, settings->command, settings->recording.events.count, error))
		return false;
	layout->rows = settings->row_choice.rows;
	if (layout->rows >= STAT_BY_CPU && target->kind != TARGET_CPUS)
		return fail(error, "%s a row for each CPU or group of them, so it needs -a or -C",
			    layout->rows == STAT_BY_CPU ? "-A has" : "that flag gives");
	layout->hides_zeroes |=
		layout->rows == STAT_BY_THREAD && (target->kind == TARGET_CPUS || target->user);
	return true;
}

void stat_settings_free(struct stat_settings *settings)
{
	target_free(&settings->target);
	event_list_free(&settings->events);
	recording_free(&settings->recording);
	metrics_free(&settings->metrics);
	metric_table_free(&settings->metric_table);
	array_free(&settings->metric_names);
	array_free(&settings->cgroup_patterns);
}
