#include "capture/host/tracefs.h"
#include "commands/common/subcommands.h"
#include "record/recorder/recorder.h"
#include "views/sched/sched_views.h"

static bool add_sched_events(struct recorder *recorder, struct error *error)
{
	/* Only some kernels have these. */
	static const char *const others[] = { "sched:sched_stat_wait", "sched:sched_stat_sleep",
					      "sched:sched_stat_iowait" };
	struct event_list *events = &recorder->events;
	bool added = event_list_add(
			     events,
			     "sched:sched_switch,sched:sched_stat_runtime,sched:sched_process_fork,"
			     "sched:sched_wakeup_new,sched:sched_migrate_task",
			     error) &&
		     event_list_add(events,
				    tracefs_has("sched:sched_waking") ? "sched:sched_waking"
								      : "sched:sched_wakeup",
				    error);

	for (size_t i = 0; added && i < COUNT_OF(others); i++)
		added = !tracefs_has(others[i]) || event_list_add(events, others[i], error);
	recorder->target.all_cpus |= !target_names_tasks(&recorder->target);
	return added;
}

static int run_record(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	const struct record_preset preset = {
		"plumb sched record [OPTIONS] [--] [COMMAND [ARGUMENTS]]",
		"Records the scheduler's events on all CPUs.", .add_events = add_sched_events
	};

	reading_end(reading, NULL);
	return command_record_with(argc, argv, global, &preset);
}

static const struct option_spec common_options[] = {
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it says what is wrong unasked"),
	LACKING('D', "dump-raw-trace", "plumb report -D prints each record."),
	{ 0 },
};

struct sched_settings {
	struct reading *reading;
	struct latency_layout latency;
	struct map_layout map;
	struct timehist_layout timehist;
	const char *times;
	struct text_list cpus, pids, tids;
};

enum sched_view { VIEW_LATENCY, VIEW_MAP, VIEW_TIMEHIST };

static bool set_order(void *member, const char *value, struct error *error)
{
	static const char *const names[LATENCY_KEYS] = { "avg", "max", "switch", "runtime", "pid" };
	struct latency_order *order = member;
	char *copy = copy_string(value), *rest = copy;
	bool parsed = true;

	order->count = 0;
	for (const char *word; parsed && (word = text_next_item(&rest, ", "));) {
		size_t key = text_index_among(word, names, COUNT_OF(names));

		parsed = key < LATENCY_KEYS && order->count < LATENCY_KEYS;
		if (parsed)
			order->keys[order->count++] = (enum latency_key)key;
	}
	free(copy);
	return parsed ||
	       fail(error, "'%s' is not a list of avg, max, switch, runtime and pid", value);
}

static bool set_histogram_mode(void *member, const char *value, struct error *error)
{
	struct latency_layout *layout = member;
	size_t mode = text_index_among(value, (const char *const[]){ "log", "linear" }, 2);

	layout->is_linear = mode == 1;
	return mode < 2 || fail(error, "'%s' is not log or linear", value);
}

static bool set_one_cpu(void *member, const char *value, struct error *error)
{
	uint64_t cpu;

	return option_set_number(&cpu, value, error) && option_set_flag(member, value, error);
}

static bool add_numbers(void *member, const char *value, struct error *error)
{
	struct number_set *set = member;
	char *copy = copy_string(value), *rest = copy;
	struct number_range range;
	bool parsed = true;

	for (char *item; parsed && (item = text_next_item(&rest, ", "));)
		if ((parsed = text_to_range(item, &range.first, &range.last)))
			array_push(&set->ranges, range);
	free(copy);
	return (parsed && set->ranges.count) ||
	       fail(error, "'%s' is not a list such as 0,2-4", value);
}

#define AT(member) offsetof(struct sched_settings, member)

static const struct option_spec latency_options[] = {
	{ 's', "sort", VALUE_REQUIRED, "KEYS", set_order, AT(latency.order),
	  "order by these (default: avg,max,switch,runtime)" },
	{ 'p', "pids", VALUE_NONE, NULL, option_set_flag, AT(latency.by_thread),
	  "a row for each thread, and not for each name" },
	{ 'C', "CPU", VALUE_REQUIRED, "N", set_one_cpu, AT(latency.is_of_one_cpu),
	  "the recording is of only this CPU" },
	{ 'H', "histogram", VALUE_NONE, NULL, option_set_flag, AT(latency.has_histogram),
	  "end with a histogram of the delays" },
	{ 0, "hist-mode", VALUE_REQUIRED, "MODE", set_histogram_mode, AT(latency),
	  "its ranges: log (default) or linear" },
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, AT(times),
	  "only START,STOP in seconds" },
	{ 0 },
};

static const struct option_spec map_options[] = {
	{ 0, "compact", VALUE_NONE, NULL, option_set_flag, AT(map.is_compact),
	  "give a CPU its column when it is first used" },
	{ 0, "cpus", VALUE_REQUIRED, "LIST", add_numbers, AT(map.cpus), "only these CPUs" },
	{ 0, "color-cpus", VALUE_REQUIRED, "LIST", add_numbers, AT(map.coloured_cpus),
	  "colour these CPUs" },
	{ 0, "color-pids", VALUE_REQUIRED, "LIST", add_numbers, AT(map.coloured_tids),
	  "colour these tasks" },
	{ 0, "task-name", VALUE_REQUIRED, "LIST", option_set_text, AT(map.names),
	  "only the switches to and from tasks with these names" },
	{ 0, "fuzzy-name", VALUE_NONE, NULL, option_set_flag, AT(map.matches_parts),
	  "of which a part is enough" },
	{ 0 },
};

static const struct option_spec timehist_options[] = {
	{ 's', "summary", VALUE_NONE, NULL, option_set_flag, AT(timehist.only_summary),
	  "print only each task's totals" },
	{ 'S', "with-summary", VALUE_NONE, NULL, option_set_flag, AT(timehist.with_summary),
	  "end with those" },
	{ 'g', "call-graph", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_stacks),
	  "show stacks, if there are any (default; or --no-call-graph)" },
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(timehist.max_stack),
	  "this many of their frames (default: 5)" },
	{ 'w', "wakeups", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_wakeups),
	  "show wake-ups" },
	{ 'M', "migrations", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_migrations),
	  "show moves to another CPU" },
	{ 'P', "pre-migrations", VALUE_NONE, NULL, option_set_flag,
	  AT(timehist.shows_time_before_migration), "show the delay before such a move" },
	{ 'n', "next", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_next),
	  "show the task that runs next" },
	{ 0, "state", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_state),
	  "show the state that each task leaves in" },
	{ 0, "show-prio", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_priority),
	  "show its priority" },
	{ 'V', "cpu-visual", VALUE_NONE, NULL, option_set_flag, AT(timehist.shows_cpus),
	  "mark each line's CPU in a column" },
	{ 'I', "idle-hist", VALUE_NONE, NULL, option_set_flag, AT(timehist.only_idle),
	  "only the times in which a CPU was idle, and who left it so" },
	{ 'C', "cpu", VALUE_REQUIRED, "LIST", option_add_text, AT(cpus), "only these CPUs" },
	{ 'p', "pid", VALUE_REQUIRED, "LIST", option_add_text, AT(pids), "only these processes" },
	{ 't', "tid", VALUE_REQUIRED, "LIST", option_add_text, AT(tids), "only these threads" },
	{ 0, "prio", VALUE_REQUIRED, "LIST", add_numbers, AT(timehist.priorities),
	  "only these priorities" },
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, AT(times),
	  "only START,STOP in seconds" },
	{ 0 },
};

static bool show(struct sched_settings *settings, enum sched_view view, struct error *error)
{
	struct reading *reading = settings->reading;

	reading->settings.filtering = view == VIEW_TIMEHIST ? DROPS_NONE : DROPS_BY_TIME_AND_CPU;
	if (!reading_begin(reading, error))
		return false;

	struct sched_events events = { .session = reading->session };
	bool shown = sched_events_start(&events, error);
	FILE *out = shown ? reading_output(reading) : NULL;

	shown = shown &&
		(view == VIEW_LATENCY ? sched_latency_print(out, &events, &settings->latency, error)
		 : view == VIEW_MAP
			 ? sched_map_print(out, &events, &settings->map, error)
			 : sched_timehist_print(out, &events, &settings->timehist, error));
	sched_events_free(&events);
	return shown;
}

static int run_view(int argc, char **argv, struct command_line command, enum sched_view view,
		    struct reading *reading)
{
	static const struct option_spec *const options[] = { latency_options, map_options,
							     timehist_options };
	struct sched_settings settings = {
		reading,
		.latency.order = { { KEY_AVERAGE, KEY_LONGEST, KEY_SWITCHES, KEY_RUNTIME }, 4 },
		.timehist = { .shows_stacks = true, .max_stack = 5 },
	};
	const struct option_group groups[] = { { options[view], &settings },
					       { reading_input_options, reading },
					       { common_options, NULL },
					       { reading_search_options, reading } };
	struct filter_options *filter = &reading->settings.filter;
	struct error error;
	int status;

	command.groups = groups;
	command.group_count = COUNT_OF(groups) - (view != VIEW_TIMEHIST);

	bool is_parsed = options_parse(&command, argc, argv, &status) >= 0;

	filter->times = settings.times;
	filter->cpus = settings.cpus;
	filter->pids = settings.pids;
	filter->tids = settings.tids;

	bool has_failed = is_parsed && !show(&settings, view, &error);

	array_free(&settings.map.cpus.ranges);
	array_free(&settings.map.coloured_cpus.ranges);
	array_free(&settings.map.coloured_tids.ranges);
	array_free(&settings.timehist.priorities.ranges);
	return reading_end(reading, has_failed ? &error : NULL) ? EXIT_FAILURE : status;
}

static int run_latency(int argc, char **argv, const struct global_options *global,
		       struct reading *reading)
{
	return run_view(
		argc, argv,
		(struct command_line){ global, .usage = "plumb sched latency [OPTIONS]",
				       .summary = "Shows how long each task waited for a CPU." },
		VIEW_LATENCY, reading);
}

static int run_map(int argc, char **argv, const struct global_options *global,
		   struct reading *reading)
{
	return run_view(
		argc, argv,
		(struct command_line){ global, .usage = "plumb sched map [OPTIONS]",
				       .summary = "Shows what runs on each CPU, at each switch." },
		VIEW_MAP, reading);
}

static int run_timehist(int argc, char **argv, const struct global_options *global,
			struct reading *reading)
{
	return run_view(argc, argv,
			(struct command_line){
				global, .usage = "plumb sched timehist [OPTIONS]",
				.summary = "Shows each turn on a CPU, and the wait before it." },
			VIEW_TIMEHIST, reading);
}

int command_sched(int argc, char **argv, const struct global_options *global)
{
	static const struct subcommand subcommands[] = {
		{ "record", run_record, .purpose = "record the scheduler's events" },
		{ "latency", run_latency, .purpose = "show how long each task waited for a CPU" },
		{ "map", run_map, .purpose = "show what runs on each CPU" },
		{ "timehist", run_timehist, .purpose = "show each turn on a CPU" },
		{ "script", subcommand_script, .purpose = "print each event" },
		{ "replay",
		  .instead = "It is a benchmark of schedulers. Run the workload itself." },
		{ "stats",
		  .instead = "It prints /proc/schedstat. sched latency has each task's delays." },
		{ 0 },
	};
	struct reading reading = reading_defaults(global);
	const struct option_group groups[] = { { reading_input_options, &reading },
					       { common_options, NULL } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb sched [OPTIONS] record|latency|timehist|map|script [ITS OPTIONS]",
		.summary = "Records and shows what the scheduler does.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};

	return subcommand_run(subcommands, &command, argc, argv, &reading);
}
