#include "base/clock.h"
#include "cli/terminal.h"
#include "commands/common/browsing.h"
#include "commands/common/event_options.h"
#include "commands/common/target_options.h"
#include "commands/top/top_options.h"
#include "record/sinks/direct_feed.h"
#include "views/report/report_text.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { KEPT_EIGHTHS = 7, FIRST_REFRESH_MS = 500, USUAL_ROWS = 15, TITLE_LINES = 10 };
enum { REFRESHES_BETWEEN_SEARCHES = 8 };

struct top {
	struct top_settings settings;
	struct recorder recorder;
	struct reading filters;
	struct direct_feed feed;
	struct session *session;
	struct tally tally;
	struct browser *browser; /* NULL for text */
	uint64_t refresh_at, refreshes;
};

static void print_table(struct top *top)
{
	struct report_layout layout = top->settings.view.shown.layout;
	struct profile *profile = profile_of_tally(&top->tally, top->session,
						   &top->settings.view.shown.profile, NULL);
	struct winsize size;
	bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;

	if (!layout.most_rows)
		layout.most_rows = is_terminal && size.ws_row > TITLE_LINES
					   ? size.ws_row - (size_t)TITLE_LINES
					   : USUAL_ROWS;
	if (is_terminal)
		fputs("\033[H\033[2J", stdout);
	report_text_print(stdout, profile, top->session, &layout);
	fflush(stdout);
	profile_free(profile);
}

static void forget_ended_threads(struct top *top, const struct thread *zoomed_to)
{
	tally_keep_threads(&top->tally, &top->settings.view.shown.profile.sort);
	machine_keep_thread(zoomed_to);
	session_release_unused(top->session);
}

/* The profile on show points to the tally's threads, so those are kept before any fade away. */
static void refresh(struct top *top)
{
	const struct thread *zoomed_to = NULL;

	/* A branch's source is a location too, in its context. */
	if (!top->settings.view.shown.profile.counts_branches)
		tally_drop_unused_locations(&top->tally, top->session);
	if (top->browser)
		zoomed_to = browser_refresh(top->browser);
	else
		print_table(top);
	if (top->refreshes % REFRESHES_BETWEEN_SEARCHES == 0)
		machine_end_vanished(top->session->machine);
	forget_ended_threads(top, zoomed_to);
	tally_fade(&top->tally, top->settings.zeroes ? 0 : KEPT_EIGHTHS);
	top->refreshes++;
}

/* Between two batches of records no sample is under way, so the tally can be shown and changed. */
static enum read_result show_and_refill(void *context, struct cursor *records, struct error *error)
{
	struct top *top = context;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (top->browser && !browser_take_keys(top->browser, TAKE_KEYS_TYPED))
		return READ_END;
	if (top->browser && browser_wants_zeroing(top->browser))
		tally_fade(&top->tally, 0);
	if (now >= top->refresh_at) {
		top->refresh_at = now + top->settings.interval_ns;
		if (top->browser && browser_is_frozen(top->browser))
			tally_fade(&top->tally, KEPT_EIGHTHS);
		else
			refresh(top);
	}
	return ferror(stdout) ? READ_END : direct_feed_refill(&top->feed, records, error);
}

static bool open_session(struct top *top, struct error *error)
{
	struct profile_settings *profile = &top->settings.view.shown.profile;
	struct session_settings *settings = &top->filters.settings;
	struct recording *recording = &top->recorder.output.stored;
	struct catalog_settings *search = &store_catalog(top->recorder.output.store)->settings;
	bool has_stacks = recording_has_field(recording, SAMPLE_STACK_FIELDS);

	search->kallsyms = settings->search.kallsyms;
	search->vmlinux = settings->search.vmlinux;
	search->ignores_vmlinux = settings->search.ignores_vmlinux;
	settings->notices = &terminal_notices;
	settings->detail = (struct name_detail){ has_stacks, profile_needs_lines(profile) };
	top->session =
		session_open_feed((struct feed){ recording, top, show_and_refill },
				  store_catalog(top->recorder.output.store), settings, error);
	return top->session;
}

static bool watch(struct top *top, struct error *error)
{
	struct browser_settings *view = &top->settings.view.shown;
	struct session *session = top->session;
	uint64_t first_wait = FIRST_REFRESH_MS * NS_PER_MS;

	if (top->settings.interface.browses &&
	    !(top->browser = browser_open(session, &top->tally, view, error)))
		return false;
	top->refresh_at =
		clock_ns(CLOCK_MONOTONIC) + (top->browser && first_wait < top->settings.interval_ns
						     ? first_wait
						     : top->settings.interval_ns);

	bool watched = tally_samples(&top->tally, session, &view->profile, error);

	if (top->browser)
		browser_close(top->browser);
	else if (watched && !top->refreshes)
		print_table(top);
	session_tell_missing_names(session);
	return watched;
}

static bool asks_for_stacks(const struct top *top)
{
	array_for_each (terms, &top->recorder.events.terms)
		if (terms->max_stack ||
		    (terms->call_graph && !text_equals(terms->call_graph, "no")))
			return true;
	return top->settings.recorded.sampling.stacks.choice.method != STACKS_NONE;
}

static bool run(struct top *top, struct error *error)
{
	struct recorder *recorder = &top->recorder;
	struct top_settings *settings = &top->settings;

	recorder->notices = &terminal_notices;
	if (!top_settings_settle(settings, asks_for_stacks(top), error) ||
	    !catalog_check_settings(&top->filters.settings.search, error))
		return false;
	recorder->settings = settings->recorded;

	bool has_run = recorder_prepare(recorder, (char *[]){ NULL },
					direct_feed_sink(&top->feed, recorder), error) &&
		       recorder_start(recorder, error) && open_session(top, error) &&
		       watch(top, error);

	tally_free(&top->tally);
	session_close(top->session);
	direct_feed_free(&top->feed);
	recorder_close(recorder, !has_run);
	recorder_end(recorder);
	return has_run;
}

int command_top(int argc, char **argv, const struct global_options *global)
{
	struct top top = { .filters = reading_defaults(global) };
	const struct option_group groups[] = { { top_options, &top.settings },
					       { interface_options, &top.settings.interface },
					       { row_view_options, &top.settings.view },
					       { top_filter_options, &top.filters },
					       { reading_switch_options, &top.filters },
					       { event_options, &top.recorder.events },
					       { target_options, &top.recorder.target },
					       { annotation_options,
						 &top.settings.view.shown.annotation },
					       { reading_other_options, &top.filters } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb top [OPTIONS]",
		.summary =
			"Shows where the time goes now, on the whole system or in running tasks.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	recorder_init(&top.recorder, global->whole_command_line, global->buildid_dir);
	top.settings = top_defaults(top.recorder.settings);

	bool has_failed = options_parse(&command, argc, argv, &status) >= 0 && !run(&top, &error);

	reading_end(&top.filters, has_failed ? &error : NULL);
	recorder_free(&top.recorder);
	view_settings_free(&top.settings.view);
	return has_failed ? EXIT_FAILURE : status;
}
