#include "capture/host/tracefs.h"
#include "cli/terminal.h"
#include "commands/common/output_file.h"
#include "commands/common/subcommands.h"
#include "commands/common/target_options.h"
#include "record/sinks/direct_feed.h"
#include "views/lock/lock_table.h"

struct lock_settings {
	struct reading reading;
	struct lock_layout layout;
	struct lock_choice choice;
	const char *output;
	bool by_thread, by_address, by_name, is_live;
	uint64_t skipped_frames;
	struct recorder recorder;
	struct direct_feed feed;
};

/* The flags before the subcommand go here too. */
static struct lock_settings *settings_around(struct reading *reading)
{
	return (struct lock_settings *)reading;
}

/* perf pairs the end of a wait with its start by their stacks, so the end has one too. */
static bool add_lock_events(struct recorder *recorder, struct error *error)
{
	struct stack_choice *stacks = &recorder->settings.sampling.stacks.choice;

	if (!tracefs_root(error))
		return false;

	bool has_locks = tracefs_has(LOCK_BEGIN_EVENT),
	     has_futexes = tracefs_has(FUTEX_ENTER_EVENT);

	if (!has_locks && !has_futexes)
		return fail(error,
			    "this kernel tells of no locks\n"
			    "  Its own need Linux 5.19, and futexes CONFIG_FTRACE_SYSCALLS.");
	if (!has_locks || !has_futexes)
		notify(recorder->notices, "%s",
		       has_locks ? "futexes are left out: the kernel lacks CONFIG_FTRACE_SYSCALLS"
				 : "the kernel's own locks are left out: they need Linux 5.19");
	if (stacks->method == STACKS_NONE)
		stacks->method = STACKS_BPF_COPY;
	if (has_locks && !event_list_add(&recorder->events,
					 LOCK_BEGIN_EVENT "," LOCK_END_EVENT
							  "/call-graph=fp,name=" LOCK_END_EVENT "/",
					 error))
		return false;
	if (has_futexes &&
	    !event_list_add(&recorder->events,
			    FUTEX_ENTER_EVENT "," FUTEX_EXIT_EVENT
					      "/call-graph=no,name=" FUTEX_EXIT_EVENT "/",
			    error))
		return false;
	event_list_exclude_self(&recorder->events);
	return true;
}

static int run_record(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	const struct record_preset preset = {
		"plumb lock record [OPTIONS] [--] [COMMAND [ARGUMENTS]]",
		"Records the waits for the kernel's locks and for futexes, with their stacks.",
		.add_events = add_lock_events
	};

	reading_end(reading, NULL);
	return command_record_with(argc, argv, global, &preset);
}

static bool set_order(void *member, const char *value, struct error *error)
{
	size_t measure = text_index_among(value, lock_measure_names, LOCK_MEASURES);

	*(enum lock_measure *)member = (enum lock_measure)measure;
	return measure < LOCK_MEASURES ||
	       fail(error,
		    "'%s' is not acquired, contended, avg_wait, wait_total, wait_max or wait_min",
		    value);
}

static void add_column(struct lock_columns *columns, enum lock_measure measure)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i] == measure)
			return;
	columns->items[columns->count++] = measure;
}

static bool set_columns(void *member, const char *value, struct error *error)
{
	struct lock_columns *columns = member;
	char *copy = copy_string(value), *rest = copy;
	enum lock_measure measure;
	bool parsed = true;

	columns->count = 0;
	for (const char *word; parsed && (word = text_next_item(&rest, ", "));)
		if ((parsed = set_order(&measure, word, error)))
			add_column(columns, measure);
	free(copy);
	return parsed;
}

static void add_items(struct lock_settings *settings, struct text_list *list, const char *value)
{
	char *rest = arena_copy_string(&settings->reading.paths, value);

	for (const char *item; (item = text_next_item(&rest, ", "));)
		array_push(list, item);
}

static bool add_types(void *member, const char *value, struct error *error)
{
	struct lock_settings *settings = member;

	add_items(settings, &settings->choice.types, value);
	array_for_each (type, &settings->choice.types)
		if (!lock_type_exists(*type))
			return fail(
				error,
				"'%s' is no type of lock\n"
				"  There are spinlock, mutex, rwsem, rwlock, semaphore, rt-mutex, rwlock-rt, pcpu-sem,\n"
				"  futex and condition. Those with readers and writers also take :R and :W.",
				*type);
	return true;
}

static bool add_locks(void *member, const char *value, struct error *error)
{
	(void)error;
	add_items(member, &((struct lock_settings *)member)->choice.locks, value);
	return true;
}

static bool add_functions(void *member, const char *value, struct error *error)
{
	(void)error;
	add_items(member, &((struct lock_settings *)member)->choice.functions, value);
	return true;
}

#define AT(member) offsetof(struct lock_settings, member)

static const struct option_spec common_options[] = {
	{ 0, "output", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "print there, or with - to standard output (default: standard error, as perf)" },
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(reading.quiet),
	  "print only the rows" },
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(layout.shows_stacks),
	  "in contention, print every stack in full" },
	{ 0, "kallsyms", VALUE_REQUIRED, "FILE", option_set_text,
	  AT(reading.settings.search.kallsyms), "a copy of the kernel's /proc/kallsyms" },
	{ 0, "vmlinux", VALUE_REQUIRED, "FILE", option_set_text,
	  AT(reading.settings.search.vmlinux), "the kernel's ELF file" },
	LACKING('D', "dump-raw-trace", "plumb report -D prints each record."),
	{ 0 },
};

static const struct option_spec table_options[] = {
	{ 'k', "key", VALUE_REQUIRED, "KEY", set_order, AT(layout.order),
	  "order by acquired, contended, avg_wait, wait_total, wait_max or wait_min" },
	{ 'F', "field", VALUE_REQUIRED, "KEYS", set_columns, AT(layout.columns),
	  "show these columns" },
	{ 'E', "entries", VALUE_REQUIRED, "N", option_set_count, AT(layout.most_rows),
	  "only this many rows" },
	{ 't', "threads", VALUE_NONE, NULL, option_set_flag, AT(by_thread),
	  "a row for each thread" },
	{ 'Y', "type-filter", VALUE_REQUIRED, "LIST", add_types, 0,
	  "only these types, such as spinlock, rwsem:W or futex;\ncondition is for the futexes that are no locks" },
	{ 0 },
};

static const struct option_spec report_options[] = {
	{ 'c', "combine-locks", VALUE_NONE, NULL, option_set_flag, AT(by_name),
	  "a row for each name" },
	{ 0 },
};

#define NO_OWNERS "For a kernel lock, plumb record --off-cpu --wakers has who released it."

static const struct option_spec contention_options[] = {
	{ 'l', "lock-addr", VALUE_NONE, NULL, option_set_flag, AT(by_address),
	  "a row for each of the kernel's locks, and not for each caller" },
	{ 'L', "lock-filter", VALUE_REQUIRED, "LIST", add_locks, 0,
	  "only the locks with these names or addresses" },
	{ 'S', "callstack-filter", VALUE_REQUIRED, "LIST", add_functions, 0,
	  "only the waits with one of these texts in their stacks" },
	{ 'x', "field-separator", VALUE_REQUIRED, "TEXT", option_set_text, AT(layout.separator),
	  "separate columns with this, and give times in nanoseconds" },
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(layout.most_frames),
	  "show this many frames (default: all)" },
	{ 0, "stack-skip", VALUE_REQUIRED, "N", option_set_number, AT(skipped_frames),
	  "take the caller from this many frames further out (default: 0)" },
	{ 'b', "use-bpf", VALUE_NONE, NULL, option_set_flag, AT(is_live),
	  "watch a command or running tasks, and read no file" },
	{ 'a', "all-cpus", VALUE_NONE, NULL, option_set_flag, AT(recorder.target.all_cpus),
	  "with -b: the whole system" },
	{ 'C', "cpu", VALUE_REQUIRED, "LIST", option_add_cpus, AT(recorder.target.cpus),
	  "with -b: these CPUs" },
	{ 'p', "pid", VALUE_REQUIRED, "PIDS", option_add_tasks, AT(recorder.target.pids),
	  "with -b: these processes" },
	{ 0, "tid", VALUE_REQUIRED, "LIST", option_add_tasks, AT(recorder.target.tids),
	  "with -b: these threads" },
	NEEDLESS('M', "map-nr-entries", VALUE_REQUIRED, "N", "its tables grow"),
	LACKING('o', "lock-owner", NO_OWNERS),
	LACKING(0, "lock-cgroup", "Record one with plumb lock record -G."),
	LACKING('G', "cgroup-filter", "Record one with plumb lock record -G."),
	LACKING('J', "inject-delay", "plumb only watches."),
	{ 0 },
};

static bool is_of_futexes(const char *type)
{
	return text_equals(type, FUTEX_TYPE) || text_equals(type, CONDITION_TYPE);
}

static void print_table(FILE *out, const struct contention *contention,
			const struct lock_settings *settings, bool of_futexes, bool is_second)
{
	struct lock_layout layout = settings->layout;
	struct lock_choice choice = settings->choice;

	choice.of_futexes = of_futexes;
	layout.quiet = settings->reading.quiet;
	layout.grouping = settings->by_thread					   ? BY_THREAD
			  : settings->by_name					   ? BY_NAME
			  : layout.is_report || settings->by_address || of_futexes ? BY_LOCK
										   : BY_CALLER;
	add_column(&layout.columns, layout.order);

	struct lock_row all = lock_row_of_all(contention, &choice);

	if (is_second && all.members.count)
		fputs("\nFutexes:\n", out);
	if (!is_second || all.members.count)
		lock_table_print(out, contention, &all, &layout);
	array_free(&all.members);
}

static bool has_waits(const struct contention *contention, const struct lock_settings *settings,
		      bool of_futexes)
{
	struct lock_choice choice = settings->choice;

	choice.of_futexes = of_futexes;

	struct lock_row all = lock_row_of_all(contention, &choice);

	array_free(&all.members);
	return all.first;
}

/* What a program reads has one table, which is perf's unless futexes were asked for. */
static void print_tables(FILE *out, const struct contention *contention,
			 const struct lock_settings *settings)
{
	bool for_program = settings->reading.quiet || settings->layout.separator;
	bool wants_kernel = !settings->choice.types.count && contention->has_kernel_locks;
	bool wants_futexes = !settings->choice.types.count && !(for_program && wants_kernel);

	array_for_each (type, &settings->choice.types)
		*(is_of_futexes(*type) ? &wants_futexes : &wants_kernel) = true;
	if (wants_futexes && !for_program && !has_waits(contention, settings, false))
		wants_kernel = !has_waits(contention, settings, true);
	if (wants_kernel)
		print_table(out, contention, settings, false, false);
	if (wants_futexes)
		print_table(out, contention, settings, true, wants_kernel && !for_program);
}

static bool show(struct lock_settings *settings, struct session *session, struct error *error)
{
	struct contention contention = { session,
					 .skipped_frames = (size_t)settings->skipped_frames };
	struct buffer text = { 0 };
	bool shown = contention_read(&contention, error);

	if (shown) {
		FILE *out = allocated(open_memstream((char **)&text.items, &text.count));

		session_symbolize(session, &settings->reading.progress);
		print_tables(out, &contention, settings);
		fclose(out);
		terminal_hide_progress();
		if (settings->output)
			shown = output_file_write(settings->output, &text, error);
		else
			fwrite(text.items, 1, text.count, stderr);
	}
	if (shown && contention.unsure)
		notify(session->notices,
		       "%llu waits are left out, as samples were lost while they lasted",
		       (unsigned long long)contention.unsure);
	contention_free(&contention);
	array_free(&text);
	return shown;
}

static enum read_result refill(void *feed, struct cursor *records, struct error *error)
{
	return direct_feed_refill(feed, records, error);
}

static bool watch(struct lock_settings *settings, char **command, struct error *error)
{
	struct recorder *recorder = &settings->recorder;
	struct session_settings *reading = &settings->reading.settings;
	struct session *session = NULL;

	recorder->notices = reading->notices = settings->reading.quiet ? NULL : &terminal_notices;
	recorder->settings.no_buildid_cache = true;
	reading->detail.inlines = true;

	bool has_run = add_lock_events(recorder, error) &&
		       recorder_prepare(recorder, command,
					direct_feed_sink(&settings->feed, recorder), error) &&
		       recorder_start(recorder, error) &&
		       (session = session_open_feed(
				(struct feed){ &recorder->output.stored, &settings->feed, refill },
				store_catalog(recorder->output.store), reading, error)) &&
		       show(settings, session, error);

	if (has_run)
		session_tell_losses(session);
	session_close(session);
	direct_feed_free(&settings->feed);
	recorder_close(recorder, !has_run);
	recorder_end(recorder);
	return has_run;
}

static bool run(struct lock_settings *settings, char **command, struct error *error)
{
	struct reading *reading = &settings->reading;
	const struct target *target = &settings->recorder.target;

	if (settings->by_thread && settings->by_address)
		return fail(error, "-t and -l both say what a row is; give only one");
	if (settings->is_live && reading->input)
		return fail(error, "-b watches what runs now, so it cannot go with -i");
	if (settings->is_live)
		return watch(settings, command, error);
	if (*command || target_names_tasks(target) || target->all_cpus || target->cpus.count)
		return fail(error, "a command, -a, -C, -p and --tid say what to watch\n  Add -b.");
	return reading_begin(reading, error) &&
	       (!settings->output || output_file_check(settings->output, reading, error)) &&
	       show(settings, reading->session, error);
}

static int run_table(int argc, char **argv, struct command_line command,
		     struct lock_settings *settings)
{
	const struct option_group groups[] = {
		{ table_options, settings },
		{ settings->layout.is_report ? report_options : contention_options, settings },
		{ reading_input_options, &settings->reading },
		{ common_options, settings },
	};
	struct error error;
	int status;

	command.groups = groups;
	command.group_count = COUNT_OF(groups);
	recorder_init(&settings->recorder, command.global->whole_command_line,
		      command.global->buildid_dir);

	int first = options_parse(&command, argc, argv, &status);
	bool has_failed = first >= 0 && !run(settings, argv + first, &error);

	recorder_free(&settings->recorder);
	array_free(&settings->choice.types);
	array_free(&settings->choice.locks);
	array_free(&settings->choice.functions);
	return reading_end(&settings->reading, has_failed ? &error : NULL) ? EXIT_FAILURE : status;
}

static int run_report(int argc, char **argv, const struct global_options *global,
		      struct reading *reading)
{
	struct lock_layout *layout = &settings_around(reading)->layout;

	layout->is_report = true;
	for (enum lock_measure measure = 0; measure < LOCK_MEASURES; measure++)
		add_column(&layout->columns, measure);
	return run_table(argc, argv,
			 (struct command_line){ global, .usage = "plumb lock report [OPTIONS]",
						.summary = "Shows the waits for each lock." },
			 settings_around(reading));
}

static int run_contention(int argc, char **argv, const struct global_options *global,
			  struct reading *reading)
{
	struct lock_layout *layout = &settings_around(reading)->layout;

	layout->order = LOCK_TOTAL;
	layout->columns =
		(struct lock_columns){ { LOCK_CONTENDED, LOCK_TOTAL, LOCK_LONGEST, LOCK_AVERAGE },
				       4 };
	return run_table(
		argc, argv,
		(struct command_line){
			global,
			.usage = "plumb lock contention [OPTIONS] [-b [--] [COMMAND [ARGUMENTS]]]",
			.summary =
				"Shows where threads waited for locks, and who released each futex.",
			.takes_operands = true },
		settings_around(reading));
}

int command_lock(int argc, char **argv, const struct global_options *global)
{
	static const struct subcommand subcommands[] = {
		{ "record", run_record, .purpose = "record the waits for locks and futexes" },
		{ "report", run_report, .purpose = "show the waits for each lock" },
		{ "contention", run_contention,
		  .purpose = "show who waited, and who released each futex" },
		{ "script", subcommand_script, .purpose = "print each event" },
		{ "info", .instead = "lock contention -t lists the threads, and -l the locks." },
		{ 0 },
	};
	struct lock_settings settings = { .reading = reading_defaults(global) };
	const struct option_group groups[] = { { reading_input_options, &settings.reading },
					       { common_options, &settings } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb lock [OPTIONS] record|contention|report|script [ITS OPTIONS]",
		.summary = "Records and shows the waits for locks.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};

	return subcommand_run(subcommands, &command, argc, argv, &settings.reading);
}
