#include "base/clock.h"
#include "base/draft.h"
#include "base/text.h"
#include "capture/sampling/syscall_events.h"
#include "cli/terminal.h"
#include "commands/common/output_file.h"
#include "commands/common/reading.h"
#include "commands/common/target_options.h"
#include "commands/trace/trace_selection.h"
#include "record/sinks/spooled_feed.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { LET_GO_EVERY_MS = 100 };

struct trace {
	struct trace_settings settings;
	struct recorder recorder;
	struct reading reading;
	struct syscall_table calls;
	struct gaps gaps;
	struct draft file;
	FILE *output;
	struct syscall_log *log;
	/* For a live one. */
	struct spooled_feed spooled;
	struct session *session;
	uint64_t let_go_at;
};

static bool open_output(struct trace *trace, struct error *error)
{
	const char *path = trace->settings.output;

	if (!path || text_equals(path, "-")) {
		trace->output = path ? stdout : stderr;
		return true;
	}

	const struct draft_settings settings = { path, .is_private = true, .keeps_old = true };

	if (!output_file_check(path, &trace->reading, error) ||
	    !draft_open(&trace->file, settings, error))
		return false;
	trace->output = allocated(fdopen(fcntl(trace->file.fd, F_DUPFD_CLOEXEC, 0), "w"));
	return true;
}

static void choose_session_settings(struct trace *trace)
{
	struct session_settings *settings = &trace->reading.settings;

	settings->notices = &terminal_notices;
	settings->detail.inlines = true;
	settings->max_stack = trace->settings.max_stack;
}

static bool show(struct trace *trace, struct session *session, struct error *error)
{
	struct trace_settings *settings = &trace->settings;

	if (!draft_publish(&trace->file, error))
		return false;
	trace->log = syscall_log_new(trace->output, session,
				     settings->shows_calls ? &trace->calls : NULL, &trace->gaps,
				     &settings->log);

	bool shown = syscall_log_run(trace->log, error);
	uint64_t lost = reader_lost_samples(session->reader);

	syscall_log_free(trace->log);
	if (shown && lost)
		notify(session->notices,
		       "%" PRIu64
		       " events were lost, as they came faster than they could be taken\n"
		       "  Choose fewer with -e, or use larger rings (-m).",
		       lost);
	if (shown)
		session_tell_missing_names(session);
	return shown;
}

static void tell_of_missing_names(void)
{
	notify(&terminal_notices, "system calls are shown by number: %s",
	       abi_names_absence() ? abi_names_absence()
				   : "plumb does not know this architecture's");
}

static void move_ids(struct id_list *ids, struct number_set *set)
{
	array_for_each (id, ids)
		array_push(&set->ranges, (struct number_range){ (uint64_t)*id, (uint64_t)*id });
	ids->count = 0;
}

static bool suits_a_recording(const struct trace *trace, char **command, struct error *error)
{
	const struct trace_settings *settings = &trace->settings;
	const struct target *target = &trace->recorder.target;
	const char *misfit = *command			  ? "a command"
			     : target->user		  ? "-u"
			     : target->cgroups.count	  ? "-G"
			     : target->control.starts_off ? "-D"
			     : settings->ring_size	  ? "-m"
			     : settings->verbose	  ? "-v"
			     : settings->no_inherit	  ? "--no-inherit"
			     : settings->stacks.method	  ? "--call-graph"
							  : NULL;

	return !misfit || fail(error, "%s is for a live trace, so it cannot go with -i", misfit);
}

static bool trace_recording(struct trace *trace, char **command, struct error *error)
{
	struct trace_settings *settings = &trace->settings;
	struct reading *reading = &trace->reading;
	struct target *target = &trace->recorder.target;

	reading->needs_file = true;
	if (!suits_a_recording(trace, command, error) || !reading_open(reading, error))
		return false;
	choose_session_settings(trace);
	if (!reading_start(reading, error))
		return false;
	terminal_hide_progress();

	struct session *session = reading->session;
	bool has_names = syscall_table_init(&trace->calls, session->arch);

	if (!trace_select(settings, &trace->calls, NULL, session->recording, error) ||
	    (settings->shows_calls &&
	     !syscall_pairs_check(session->recording, reading_name(reading), error)))
		return false;
	if (settings->shows_calls && !has_names)
		tell_of_missing_names();
	if ((settings->max_stack || settings->log.min_stack) &&
	    !recording_has_field(session->recording, SAMPLE_STACK_FIELDS))
		return fail(error, "%s has no stacks\n  Record with -g.", reading_name(reading));
	move_ids(&target->pids, &settings->log.pids);
	move_ids(&target->tids, &settings->log.tids);
	move_ids(&target->cpus, &settings->log.cpus);
	gaps_read(&trace->gaps, reading->fd);
	return open_output(trace, error) && show(trace, session, error);
}

static void choose_stacks(const struct trace_settings *settings, struct event_stacks *stacks)
{
	stacks->choice = settings->stacks;
	if (stacks->choice.method == STACKS_NONE &&
	    (settings->max_stack || settings->log.min_stack))
		stacks->choice.method =
			settings->max_stack && syscall_events_have_lbr(settings->max_stack)
				? STACKS_LBR
				: STACKS_BPF_COPY;
	if (stacks->choice.method != STACKS_LBR)
		stacks->max_stack = settings->max_stack;
}

/* Its own writes would give it more to write. */
static void exclude_self(struct trace *trace)
{
	uint64_t self = (uint64_t)getpid();

	event_list_exclude_self(&trace->recorder.events);
	/* The kernel's filter misses in a PID namespace. */
	array_push(&trace->settings.log.hidden.ranges, (struct number_range){ self, self });
}

static bool plan_recording(struct trace *trace, char **command, struct error *error)
{
	struct trace_settings *settings = &trace->settings;
	struct recorder *recorder = &trace->recorder;
	struct sampling *sampling = &recorder->settings.sampling;
	struct target *target = &recorder->target;
	const struct catalog_settings *search = &trace->reading.settings.search;

	if (search->symfs || search->kallsyms || search->vmlinux ||
	    search->buildid_dir != recorder->settings.buildid_dir)
		return fail(
			error,
			"--symfs, --kallsyms, --vmlinux and --buildid-dir are for a recording, with -i");
	recorder->notices = &terminal_notices;
	recorder->settings.no_buildid_cache = true;
	recorder->settings.verbose = settings->verbose;
	sampling->no_inherit = settings->no_inherit;
	sampling->ring_size = settings->ring_size;
	choose_stacks(settings, &sampling->stacks);

	bool has_names = syscall_table_init_for_host(&trace->calls);

	if (!trace_select(settings, &trace->calls, &recorder->events, NULL, error) ||
	    !target_check_cpus(target, error))
		return false;
	if (settings->shows_calls && !has_names)
		tell_of_missing_names();
	sampling->augments_args = settings->shows_calls && has_names && !settings->log.only_summary;
	trace->calls.ignores_descriptors = !sampling->augments_args;
	/* A call may end on another CPU than it began on, so all are recorded. */
	target->all_cpus |= target->cpus.count && target_takes_all_tasks(target, *command);
	sampling->with_cpu = target->cpus.count || settings->log.shows_cpus;
	sampling->fields |= settings->log.shows_faults ? PERF_SAMPLE_ADDR : 0;
	sampling->keeps_kernel_frames_of_calls = settings->with_kernel_frames;
	move_ids(&target->cpus, &settings->log.cpus);
	if (settings->shows_calls &&
	    !syscall_events_add(&recorder->events, sampling, &trace->calls, error))
		return false;
	if (target_takes_all_tasks(target, *command))
		exclude_self(trace);
	return true;
}

/* What has been read is shown before the wait for more. */
static enum read_result flush_and_refill(void *context, struct cursor *records, struct error *error)
{
	struct trace *trace = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	(void)error;
	if (now >= trace->let_go_at) {
		session_release_unused(trace->session);
		trace->let_go_at = now + LET_GO_EVERY_MS * NS_PER_MS;
	}
	return syscall_log_flush(trace->log) ? spooled_feed_refill(&trace->spooled, records)
					     : READ_END;
}

static bool trace_live(struct trace *trace, char **command, struct error *error)
{
	struct recorder *recorder = &trace->recorder;
	bool traced = plan_recording(trace, command, error) && open_output(trace, error) &&
		      recorder_prepare(recorder, command,
				       spooled_feed_sink(&trace->spooled, recorder), error) &&
		      recorder_start(recorder, error) && spooled_feed_start(&trace->spooled, error);

	if (traced) {
		choose_session_settings(trace);
		trace->session = session_open_feed(
			(struct feed){ &recorder->output.stored, trace, flush_and_refill },
			trace->spooled.catalog, &trace->reading.settings, error);
		traced = trace->session && show(trace, trace->session, error);
		session_close(trace->session);
	}
	spooled_feed_end(&trace->spooled);
	recorder_close(recorder, !traced);
	recorder_end(recorder);
	return traced;
}

static bool run(struct trace *trace, char **command, struct error *error)
{
	struct syscall_log_settings *log = &trace->settings.log;

	log->only_summary |= log->summary.shows_errors && !log->with_summary;
	if (trace->settings.max_stack && log->min_stack > trace->settings.max_stack)
		return fail(error,
			    "no stack can have more frames (--min-stack) than --max-stack allows");
	if (log->only_summary && log->max_events)
		return fail(
			error,
			"--max-events counts the calls that are shown, and -s shows none\n  Use -S.");
	return (trace->reading.input ? trace_recording : trace_live)(trace, command, error);
}

int command_trace(int argc, char **argv, const struct global_options *global)
{
	if (argc > 1 && text_equals(argv[1], "record"))
		return command_trace_record(argc - 1, argv + 1, global);

	struct trace trace = { .reading = reading_defaults(global) };
	const struct option_group groups[] = { { trace_options, &trace.settings },
					       { target_options, &trace.recorder.target },
					       { delay_options, &trace.recorder.target },
					       { reading_input_options, &trace.reading },
					       { reading_switch_options, &trace.reading },
					       { reading_search_options, &trace.reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb trace [OPTIONS] [--] [COMMAND [ARGUMENTS]]\n"
			 "       plumb trace record [RECORD'S OPTIONS] [--] [COMMAND [ARGUMENTS]]",
		.summary = "Shows system calls as they end, without stopping those who make them.\n"
			   "With -i, it shows those in a recording.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
	};
	struct error error;
	int status;

	recorder_init(&trace.recorder, global->whole_command_line, global->buildid_dir);
	trace.reading.tells_losses = false;

	int first = options_parse(&command, argc, argv, &status);
	bool has_failed = first >= 0 && !run(&trace, argv + first, &error);

	reading_end(&trace.reading, has_failed ? &error : NULL);
	recorder_free(&trace.recorder);
	trace_settings_free(&trace.settings);
	syscall_table_free(&trace.calls);
	gaps_free(&trace.gaps);
	if (trace.output && trace.output != stdout && trace.output != stderr)
		fclose(trace.output);
	draft_close(&trace.file);
	return has_failed ? EXIT_FAILURE : status;
}
