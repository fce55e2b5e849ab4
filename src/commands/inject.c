#include "analysis/syscall/syscall_durations.h"
#include "analysis/syscall/syscall_pairs.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "inject/rewriter.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

struct inject_settings {
	struct rewrite_settings rewrite;
	struct arena texts;
	const char *times;
	bool merges_calls, lists_used, lists_all, verbose;
};

static bool add_known_ids(void *member, const char *value, struct error *error)
{
	struct inject_settings *settings = member;
	char *list = arena_copy_string(&settings->texts, value);

	for (char *item; (item = text_next_item(&list, ","));) {
		struct recorded_binary known = { .build_id = build_id_parse(item) };
		const char *gap = item + 2 * (size_t)known.build_id.size;

		known.path = gap + strspn(gap, " \t");
		if (!known.build_id.size || known.path == gap)
			return fail(error, "'%s' is not a build id and a path", item);
		array_push(&settings->rewrite.known_ids, known);
	}
	return true;
}

#define AT(member) offsetof(struct inject_settings, member)

static const struct option_spec inject_options[] = {
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(rewrite.output),
	  "where to write (default: standard output)" },
	{ 0, "trace", VALUE_NONE, NULL, option_set_flag, AT(merges_calls),
	  "merge each system call's entry and exit into one sample, whose\nperiod is its duration in nanoseconds" },
	{ 0, "convert-callchain", VALUE_NONE, NULL, option_set_flag, AT(rewrite.unwinds),
	  "turn raw stack copies into callchains" },
	{ 'b', "build-ids", VALUE_NONE, NULL, option_set_flag, AT(lists_used),
	  "add the build ids of the binaries that samples are in" },
	{ 0, "buildid-all", VALUE_NONE, NULL, option_set_flag, AT(lists_all),
	  "add those of all binaries" },
	{ 0, "mmap2-buildid-all", VALUE_NONE, NULL, option_set_flag,
	  AT(rewrite.puts_ids_in_mappings),
	  "put each binary's build id in the records that map it" },
	{ 'B', "mmap2-buildids", VALUE_NONE, NULL, option_set_flag,
	  AT(rewrite.puts_ids_in_mappings),
	  "the same: mappings without samples stay, as callers may be in them" },
	{ 0, "known-build-ids", VALUE_REQUIRED, "LIST", add_known_ids, 0,
	  "'ID PATH,...': those binaries have those ids, whatever is there now" },
	{ 'j', "jit", VALUE_NONE, NULL, option_set_flag, AT(rewrite.writes_jit_images),
	  "write an ELF file for each function in a jitdump, beside that, and map it.\nThis is for other tools: plumb reads jitdumps itself" },
	{ 's', "sched-stat", VALUE_NONE, NULL, option_set_flag, AT(rewrite.merges_sleeps),
	  "give each sched_switch the length of its sleep, from sched_stat events" },
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, AT(times),
	  "keep only the samples from START,STOP in seconds, or shares: 10%/2, 0%-10%" },
	NEEDLESS(0, "unwind-style", VALUE_REQUIRED, "NAME", "it has one unwinder"),
	{ 0, "strip", VALUE_NONE, NULL, option_set_flag, AT(rewrite.strips),
	  "with --itrace, leave out the samples that were recorded, and the switches" },
	LACKING(0, "vm-time-correlation", NO_GUESTS),
	LACKING(0, "guest-data", NO_GUESTS),
	LACKING(0, "guestmount", NO_GUESTS),
	LACKING(0, "aslr", "plumb export writes stacks that have no addresses."),
	{ 'v', "verbose", VALUE_NONE, NULL, option_set_flag, AT(verbose), "say what was changed" },
	{ 0 },
};

static void tell_outcome(const struct inject_settings *settings, const struct session *session,
			 const struct rewrite_totals *totals)
{
	const struct notices *notices = session->notices;

	if (settings->verbose)
		notify(notices,
		       "merged %" PRIu64 " calls, unwound %" PRIu64 " stacks and added %" PRIu64
		       " build ids",
		       totals->merged, totals->unwound, totals->build_ids);
	if (totals->unpaired)
		notify(notices,
		       "left out %" PRIu64
		       " system call%s with no duration, such as exit or one whose end was not recorded",
		       totals->unpaired, totals->unpaired == 1 ? "" : "s");
	if (totals->cut)
		notify(notices,
		       "%" PRIu64 " of %" PRIu64
		       " stacks are cut, and the output cannot be unwound again\n"
		       "  `plumb doctor` on the input says why.",
		       totals->cut, totals->unwound);
	if (settings->rewrite.writes_jit_images && !totals->jit_images)
		notify(notices,
		       "--jit: no samples were in a process with a jitdump that could be read");
	if (settings->rewrite.unwinds && !totals->unwound)
		notify(notices, "--convert-callchain: there were no raw stack copies");
	session_tell_missing_names(session);
}

static bool time_calls(const struct reading *reading, struct syscall_merging *merging,
		       struct error *error)
{
	const struct reader_settings settings = { .name = reading_name(reading),
						  .passes_all = true };

	return syscall_pairs_check(reading->session->recording, settings.name, error) &&
	       syscall_durations_read(reading->fd, &settings, merging, error);
}

static bool inject(struct reading *reading, struct inject_settings *settings, struct error *error)
{
	struct syscall_merging merging = { 0 };
	struct rewrite_settings rewriting = settings->rewrite;
	struct rewrite_totals totals = { 0 };

	if (text_equals(rewriting.output, "-") && isatty(STDOUT_FILENO))
		return fail(error, "a recording is not for a terminal\n  Name a file with -o.");
	if (rewriting.strips && !reading->itrace.is_given)
		return fail(error, "--strip goes with --itrace");
	reading->passes_all = reading->keeps_traces = true;
	reading->itrace.usual_letters = reading->itrace.is_given ? "iybxwpe" : NULL;
	reading->settings.filter.times = settings->times;
	reading->needs_file = settings->merges_calls;
	if (!reading_begin(reading, error))
		return false;
	if (reading->itrace.is_given && !reading->session->itrace &&
	    reading->session->recording->auxtrace.type)
		return fail(error, "--itrace: plumb does not decode %s\n  Use `perf inject`.",
			    auxtrace_name(reading->session->recording->auxtrace.type));
	signal(SIGXFSZ, SIG_IGN);
	rewriting.merging = settings->merges_calls ? &merging : NULL;
	rewriting.build_ids = settings->lists_all    ? LIST_ALL_BINARIES
			      : settings->lists_used ? LIST_USED_BINARIES
						     : LIST_NO_MORE_BINARIES;

	bool written = (!rewriting.merging || time_calls(reading, &merging, error)) &&
		       rewrite(reading->session, &rewriting, &totals, error);

	if (written)
		tell_outcome(settings, reading->session, &totals);
	array_free(&merging.durations);
	return written;
}

int command_inject(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct inject_settings settings = { .rewrite.output = "-" };
	const struct option_group groups[] = { { inject_options, &settings },
					       { reading_input_options, &reading },
					       { reading_itrace_options, &reading },
					       { reading_search_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb inject [OPTIONS]",
		.summary = "Writes a recording again, as a file or a pipe that perf can read.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	reading.tells_losses = false;
	if (options_parse(&command, argc, argv, &status) >= 0)
		status = reading_end(&reading, inject(&reading, &settings, &error) ? NULL : &error);
	else
		reading_end(&reading, NULL);
	array_free(&settings.rewrite.known_ids);
	arena_free(&settings.texts);
	return status;
}
