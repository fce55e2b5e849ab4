#include "commands/reading.h"

#include "base/file.h"
#include "base/text.h"
#include "commands/terminal.h"
#include "machine/filter_syntax.h"
#include "profile/settings.h"
#include "views/header_text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

bool option_set_sort(void *member, const char *value, struct error *error)
{
	return sort_order_parse(member, value, error);
}

static bool set_debuginfod(void *member, const char *value, struct error *error)
{
	(void)error;
	*(enum debuginfod_scope *)member = value ? DEBUGINFOD_FOR_ALL : DEBUGINFOD_FOR_NONE;
	return true;
}

#define AT(member) offsetof(struct reading, member)

// clang-format off
#define INPUT_OPTIONS \
	{ 'i', "input", VALUE_REQUIRED, "FILE", option_set_text, AT(input), \
	  "the recording, or - for standard input (default: perf.data)" }, \
	{ 'f', "force", VALUE_NONE, NULL, option_set_flag, AT(force), \
	  "read a file that belongs to another user" }

#define SEARCH_OPTIONS \
	{ 0, "symfs", VALUE_REQUIRED, "DIR", option_set_text, AT(search.symfs), \
	  "look for binaries under DIR" }, \
	{ 0, "kallsyms", VALUE_REQUIRED, "FILE", option_set_text, AT(search.kallsyms), \
	  "a copy of the kernel's /proc/kallsyms" }, \
	{ 'k', "vmlinux", VALUE_REQUIRED, "FILE", option_set_text, AT(search.vmlinux), \
	  "the kernel's ELF file, for names, lines and inlines" }, \
	{ 0, "buildid-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(search.buildid_dir), \
	  "the build-id cache" }, \
	{ 0, "debuginfod", VALUE_NONE, NULL, set_debuginfod, AT(search.debuginfod), \
	  "ask $DEBUGINFOD_URLS for all binaries, not only the system's;\nor --no-debuginfod for none" }

#define READING_OPTIONS(dsos_letter) \
	INPUT_OPTIONS, \
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(quiet), \
	  "print no warnings or titles" }, \
	{ 0, "inline", VALUE_NONE, NULL, option_set_flag, AT(inlines), \
	  "show inlined functions in stacks (default; or --no-inline)" }, \
	{ 0, "demangle", VALUE_NONE, NULL, option_set_flag, AT(demangle), \
	  "demangle C++ and Rust names (default; or --no-demangle)" }, \
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(max_stack), \
	  "cut stacks after N frames (default: no limit)" }, \
	{ 'c', "comms", VALUE_REQUIRED, "LIST", option_add_text, AT(comms), \
	  "only these commands; file://PATH reads a list" }, \
	{ (dsos_letter), "dsos", VALUE_REQUIRED, "LIST", option_add_text, AT(dsos), "only these binaries" }, \
	{ 'S', "symbols", VALUE_REQUIRED, "LIST", option_add_text, AT(symbols), \
	  "only these functions" }, \
	{ 0, "pid", VALUE_REQUIRED, "LIST", option_add_text, AT(pids), "only these processes" }, \
	{ 0, "tid", VALUE_REQUIRED, "LIST", option_add_text, AT(tids), "only these threads" }, \
	{ 'C', "cpu", VALUE_REQUIRED, "LIST", option_add_text, AT(cpus), "only these CPUs" }, \
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, AT(time_ranges), \
	  "only START,STOP in seconds, or shares: 10%/2, 0%-10%" }, \
	SEARCH_OPTIONS
// clang-format on

const struct option_spec reading_input_options[] = { INPUT_OPTIONS, { 0 } };
const struct option_spec reading_search_options[] = { SEARCH_OPTIONS, { 0 } };

const struct option_spec reading_header_options[] = {
	{ 0, "header", VALUE_NONE, NULL, option_set_flag, AT(header),
	  "first print what the recording says about itself" },
	{ 0, "header-only", VALUE_NONE, NULL, option_set_flag, AT(header_only), "print only that" },
	{ 0 },
};

const struct option_spec reading_options[] = { READING_OPTIONS('d'), { 0 } };
const struct option_spec reading_script_options[] = { READING_OPTIONS(0), { 0 } };

struct reading reading_defaults(const struct global_options *global)
{
	return (struct reading){
		.inlines = true,
		.demangle = true,
		.max_stack = SIZE_MAX,
		.search.buildid_dir = global->buildid_dir,
		.fd = -1,
		.tells_gaps = true,
		.wants_pager = !global->no_pager,
	};
}

#define LISTS_OF(reading)                                                                          \
	{                                                                                          \
		&(reading)->comms, &(reading)->dsos, &(reading)->symbols, &(reading)->pids,        \
			&(reading)->tids, &(reading)->cpus                                         \
	}

struct reading reading_like(const struct reading *model, const char *input)
{
	struct reading reading = *model;
	struct text_list *lists[] = LISTS_OF(&reading);

	reading.input = input;
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (lists[i]->items)
			lists[i]->items = copy_bytes(lists[i]->items,
						     lists[i]->capacity * sizeof *lists[i]->items);
	return reading;
}

/* A pipe that ends without a byte is just a script's idle standard input. */
static bool recording_is_piped_in(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
	       poll(&input, 1, -1) == 1 && (input.revents & POLLIN);
}

static int open_input(const struct reading *reading, struct error *error)
{
	const char *path = reading->input;
	struct stat status;

	if (text_equals(path, "-"))
		return dup(STDIN_FILENO);

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 || fstat(fd, &status) != 0)
		error_set(error, "cannot open %s: %s%s", path, strerror(errno),
			  errno == ENOENT
				  ? "\n  Make a recording with `plumb record`, or name one with -i."
				  : "");
	else if (!reading->force && status.st_uid && status.st_uid != geteuid())
		error_set(error, "%s belongs to neither you nor root\n  To read it anyway, use -f.",
			  path);
	else
		return fd;
	file_close(fd);
	return -1;
}

static bool add_names(struct interner *names, const struct text_list *lists, struct error *error)
{
	array_for_each (list, lists)
		if (!filter_add_names(names, *list, error))
			return false;
	return true;
}

static bool add_numbers(struct number_set *set, const struct text_list *lists, struct error *error)
{
	array_for_each (list, lists)
		if (!filter_add_numbers(set, *list, error))
			return false;
	return true;
}

bool reading_apply_filters(const struct reading *reading, struct error *error)
{
	const struct recording *recording = reading->session->recording;
	struct filter *filter = &reading->session->filter;

	if (reading->cpus.count && !recording_has_field(recording, PERF_SAMPLE_CPU))
		return fail(
			error,
			"--cpu: the samples do not say which CPU they are from\n  Record with --sample-cpu.");
	return add_names(&filter->comms, &reading->comms, error) &&
	       add_names(&filter->dsos, &reading->dsos, error) &&
	       add_names(&filter->symbols, &reading->symbols, error) &&
	       add_numbers(&filter->pids, &reading->pids, error) &&
	       add_numbers(&filter->tids, &reading->tids, error) &&
	       add_numbers(&filter->cpus, &reading->cpus, error) &&
	       (!reading->time_ranges ||
		filter_add_times(&filter->times, reading->time_ranges, recording, error));
}

const char *reading_name(const struct reading *reading)
{
	return text_equals(reading->input, "-") ? "standard input" : reading->input;
}

bool reading_begin(struct reading *reading, struct error *error)
{
	if (!reading->input)
		reading->input = recording_is_piped_in() ? "-" : "perf.data";

	int fd = catalog_check_settings(&reading->search, error) ? open_input(reading, error) : -1;

	if (fd >= 0 && reading->needs_file)
		fd = input_spool(fd, error);
	if (fd < 0)
		return false;

	struct session_settings settings = {
		.name = reading_name(reading),
		.search = reading->search,
		.notices = reading->quiet ? NULL : &terminal_notices,
		.progress = &reading->progress,
		.passes_all = reading->passes_all,
	};

	settings.search.keep_mangled = !reading->demangle;
	reading->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	file_raise_open_limit();
	reading->session = session_open(fd, &settings, error);
	if (!reading->session)
		return false;
	reading->diagnosis.session = reading->session;
	reading->session->max_stack =
		reading->max_stack < SIZE_MAX ? (size_t)reading->max_stack : SIZE_MAX;
	reading->session->locations->detail.inlines =
		reading->inlines &&
		recording_has_field(reading->session->recording, SAMPLE_STACK_FIELDS);
	/* From a pipe, the wait is for a recorder that shares the terminal. */
	if (!reading->quiet && reading->session->modified.tv_sec)
		terminal_show_progress(&reading->progress);
	return reading_apply_filters(reading, error);
}

FILE *reading_output(struct reading *reading)
{
	struct stat status;

	/* A pipe often leads to a pager too. */
	if (isatty(STDOUT_FILENO) ||
	    (fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)))
		terminal_hide_progress();
	reading->out = terminal_open_output(reading->wants_pager);
	if (reading->header || reading->header_only)
		header_text_print(reading->out, reading->session);
	return reading->out;
}

void reading_tell_what_is_wrong(const struct reading *reading)
{
	session_tell_gaps(reading->session);
	if (reading->diagnosis.samples)
		diagnosis_tell_worst(&reading->diagnosis, reading->input);
}

int reading_end(struct reading *reading, const struct error *error)
{
	struct error unwritten;

	terminal_hide_progress();
	if (reading->out && !terminal_close_output(reading->out, &unwritten) && !error)
		error = &unwritten;
	if (error)
		terminal_say(error->message);
	else if (reading->session && reading->tells_gaps)
		reading_tell_what_is_wrong(reading);
	diagnosis_free(&reading->diagnosis);
	file_close(reading->fd);
	session_close(reading->session);
	arena_free(&reading->paths);

	struct text_list *lists[] = LISTS_OF(reading);

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		array_free(lists[i]);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
