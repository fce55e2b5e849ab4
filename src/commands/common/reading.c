#include "commands/common/reading.h"

#include "analysis/profile/settings.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/files/debuginfod.h"
#include "cli/terminal.h"
#include "views/header/header_text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_TRACE_PERIOD_NS = 100000 };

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

static bool set_symfs(void *member, const char *value, struct error *error)
{
	struct reading *reading = member;
	struct catalog_settings *search = &reading->settings.search;

	search->symfs_is_flat = text_ends_with(value, ",flat");
	if (search->symfs_is_flat || text_ends_with(value, ",hierarchy"))
		value = arena_copy_text(&reading->paths, value,
					(size_t)(strrchr(value, ',') - value));
	return option_set_text(&search->symfs, value, error);
}

static bool set_itrace(void *member, const char *value, struct error *error)
{
	struct itrace_choice *choice = member;

	choice->is_given = true;
	choice->is_off = false;
	choice->letters = value && *value ? value : NULL;
	return !value || itrace_options_parse(&(struct itrace_options){ 0 }, value, error);
}

#define AT(member) offsetof(struct reading, member)

// clang-format off
#define INPUT_OPTIONS \
	{ 'i', "input", VALUE_REQUIRED, "FILE", option_set_text, AT(input), \
	  "the recording, or - for standard input (default: perf.data)" }, \
	{ 'f', "force", VALUE_NONE, NULL, option_set_flag, AT(force), \
	  "read a file that belongs to another user" }

#define SEARCH_OPTIONS \
	{ 0, "symfs", VALUE_REQUIRED, "DIR", set_symfs, 0, \
	  "look for binaries under DIR; with DIR,flat by their names alone" }, \
	{ 0, "kallsyms", VALUE_REQUIRED, "FILE", option_set_text, AT(settings.search.kallsyms), \
	  "a copy of the kernel's /proc/kallsyms" }, \
	{ 'k', "vmlinux", VALUE_REQUIRED, "FILE", option_set_text, AT(settings.search.vmlinux), \
	  "the kernel's ELF file, for names, lines and inlines" }, \
	{ 0, "ignore-vmlinux", VALUE_NONE, NULL, option_set_flag, AT(settings.search.ignores_vmlinux), \
	  "use no such file, even if one is found" }, \
	{ 0, "buildid-dir", VALUE_REQUIRED, "DIR", option_set_text, AT(settings.search.buildid_dir), \
	  "the build-id cache" }, \
	{ 0, "debuginfod", VALUE_NONE, NULL, set_debuginfod, AT(settings.search.debuginfod), \
	  "ask $DEBUGINFOD_URLS for all binaries, not only the system's;\nor --no-debuginfod for none" }

#define READING_OPTIONS(dsos_letter) \
	INPUT_OPTIONS, \
	{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, AT(quiet), \
	  "print no warnings or titles" }, \
	{ 0, "inline", VALUE_NONE, NULL, option_set_flag, AT(inlines), \
	  "show inlined functions in stacks (default; or --no-inline)" }, \
	{ 0, "interpreter", VALUE_NONE, NULL, option_set_flag, AT(settings.shows_interpreter), \
	  "also show the interpreter's own frames, among those of its language" }, \
	{ 0, "demangle", VALUE_NONE, NULL, option_set_flag, AT(demangle), \
	  "demangle C++ and Rust names (default; or --no-demangle)" }, \
	{ 0, "max-stack", VALUE_REQUIRED, "N", option_set_count, AT(settings.max_stack), \
	  "cut stacks after N frames (default: no limit)" }, \
	{ 'c', "comms", VALUE_REQUIRED, "LIST", option_add_text, AT(settings.filter.comms), \
	  "only these commands; file://PATH reads a list" }, \
	{ (dsos_letter), "dsos", VALUE_REQUIRED, "LIST", option_add_text, AT(settings.filter.dsos), "only these binaries" }, \
	{ 'S', "symbols", VALUE_REQUIRED, "LIST", option_add_text, AT(settings.filter.symbols), \
	  "only these functions" }, \
	{ 0, "pid", VALUE_REQUIRED, "LIST", option_add_text, AT(settings.filter.pids), "only these processes" }, \
	{ 0, "tid", VALUE_REQUIRED, "LIST", option_add_text, AT(settings.filter.tids), "only these threads" }, \
	{ 'C', "cpu", VALUE_REQUIRED, "LIST", option_add_text, AT(settings.filter.cpus), "only these CPUs" }, \
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, AT(settings.filter.times), \
	  "only START,STOP in seconds, or shares: 10%/2, 0%-10%" }, \
	SEARCH_OPTIONS
// clang-format on

const struct option_spec reading_input_options[] = { INPUT_OPTIONS, { 0 } };
const struct option_spec reading_search_options[] = { SEARCH_OPTIONS, { 0 } };

const struct option_spec reading_header_options[] = {
	{ 0, "header", VALUE_NONE, NULL, option_set_flag, AT(header),
	  "first print what the recording says about itself" },
	{ 0, "header-only", VALUE_NONE, NULL, option_set_flag, AT(header_only), "print only that" },
	{ 'I', "show-info", VALUE_NONE, NULL, option_set_flag, AT(header_in_full),
	  "with either, also the layout of CPUs, memory and caches" },
	{ 0 },
};

const struct option_spec reading_wall_options[] = {
	{ 0, "wall", VALUE_NONE, NULL, option_set_flag, AT(wall),
	  "time on and off the CPU as one event, as record --off-cpu stores them" },
	{ 0, "wakers", VALUE_NONE, NULL, option_set_flag, AT(wakers),
	  "the same, and each wait goes on into the stack of what ended it" },
	{ 0, "no-idle", VALUE_NONE, NULL, option_set_flag, AT(no_idle),
	  "the same, without the threads that only wait for work" },
	{ 0 },
};

const struct option_spec reading_switch_options[] = {
	{ 0, "switch-on", VALUE_REQUIRED, "EVENT", option_set_text, AT(settings.switches.on),
	  "take only the samples after one of this event" },
	{ 0, "switch-off", VALUE_REQUIRED, "EVENT", option_set_text, AT(settings.switches.off),
	  "and none after one of this" },
	{ 0, "show-on-off-events", VALUE_NONE, NULL, option_set_flag,
	  AT(settings.switches.are_shown), "take the samples of those two as well" },
	{ 0 },
};

const struct option_spec reading_itrace_options[] = {
	{ 0, "itrace", VALUE_IF_ATTACHED, "LETTERS", set_itrace, AT(itrace),
	  "the samples to make of a hardware trace: i instructions, each N\n"
	  "(i, t, ns, us or ms); y cycles; b branches; c calls; r returns;\n"
	  "x transactions; w ptwrites; p power; e errors; gN stacks;\n"
	  "lN last branches; sN skip N; Z ignore times" },
	{ 0, "no-itrace", VALUE_NONE, NULL, option_set_flag, AT(itrace.is_off), "make none" },
	{ 0 },
};

const struct option_spec reading_other_options[] = {
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it says what is wrong unasked"),
	NEEDLESS(0, "demangle-kernel", VALUE_NONE, NULL,
		 "the kernel's names are demangled like others"),
	NEEDLESS(0, "objdump", VALUE_REQUIRED, "PATH", "it disassembles by itself"),
	NEEDLESS(0, "addr2line", VALUE_REQUIRED, "PATH", "it reads lines by itself"),
	NEEDLESS(0, "addr2line-style", VALUE_REQUIRED, "NAME", "it reads lines by itself"),
	NEEDLESS(0, "unwind-style", VALUE_REQUIRED, "NAME", "it has one unwinder"),
	LACKING(0, "stitch-lbr",
		"Joining the calls of two samples is a guess. Record with -g for whole stacks."),
	{ 0 },
};

const struct option_spec reading_options[] = { READING_OPTIONS('d'), { 0 } };
const struct option_spec reading_script_options[] = { READING_OPTIONS(0), { 0 } };

struct reading reading_defaults(const struct global_options *global)
{
	return (struct reading){
		.inlines = true,
		.demangle = true,
		.settings.search.buildid_dir = global->buildid_dir,
		.fd = -1,
		.tells_losses = true,
		.wants_pager = !global->no_pager,
	};
}

struct reading reading_like(const struct reading *model, const char *input)
{
	struct reading reading = *model;

	reading.input = input;
	reading.paths = (struct arena){ 0 };
	reading.settings.filter = filter_options_copy(&model->settings.filter);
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

const char *reading_name(const struct reading *reading)
{
	return text_equals(reading->input, "-") ? "standard input" : reading->input;
}

static bool open_itrace(struct reading *reading, struct error *error)
{
	const struct itrace_choice *choice = &reading->itrace;
	struct itrace_options options = choice->start;

	if (!auxtrace_is_intels(&reader_recording(reading->reader)->auxtrace))
		return true;
	if (!options.period)
		options.period = USUAL_TRACE_PERIOD_NS;
	return itrace_options_parse(&options,
				    choice->letters ? choice->letters : choice->usual_letters,
				    error) &&
	       (reading->settings.itrace =
			itrace_open(reading->reader, &options, &reading->progress, error));
}

bool reading_open(struct reading *reading, struct error *error)
{
	struct session_settings *settings = &reading->settings;
	const bool decodes = reading->itrace.usual_letters && !reading->itrace.is_off;

	debuginfod_limit_waiting();
	if (!reading->input)
		reading->input = recording_is_piped_in() ? "-" : "perf.data";

	int fd = catalog_check_settings(&settings->search, error) ? open_input(reading, error) : -1;

	if (fd >= 0 && (reading->needs_file || reading->no_idle))
		fd = input_spool(fd, error);
	if (fd < 0)
		return false;
	settings->notices = reading->quiet ? NULL : &terminal_notices;
	settings->is_wall_clock |= reading_is_by_wall(reading);
	settings->waits = reading->wakers ? WAITS_WITH_WAKERS : settings->waits;
	settings->search.keep_mangled = !reading->demangle;
	reading->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	file_raise_open_limit();
	memory_favour_speed();
	reading->reader =
		reader_open(fd,
			    &(struct reader_settings){
				    reading_name(reading), settings->notices, &reading->progress,
				    reading->passes_all, reading->passes_metadata,
				    reading->keeps_file_order, decodes || reading->keeps_traces },
			    error);
	if (reading->reader && decodes && !open_itrace(reading, error))
		return false;
	settings->detail.inlines =
		reading->reader && reading->inlines &&
		recording_has_field(reader_recording(reading->reader), SAMPLE_STACK_FIELDS);
	return reading->reader;
}

/* It takes a pass of its own. */
static bool find_idle_threads(struct reading *reading, struct error *error)
{
	const struct session_settings settings = { reading->settings.search,
						   .is_wall_clock = true };
	struct reader *reader =
		reader_open(fcntl(reading->fd, F_DUPFD_CLOEXEC, 0),
			    &(struct reader_settings){ .name = reading_name(reading) }, error);
	struct session *session =
		reader ? session_open(reader, reading->fd, &settings, error) : NULL;
	struct resolved_sample unused;

	if (!session)
		return false;
	session_add_stage(session, idle_threads_finding_stage(&reading->idle_threads));
	reading->settings.idle_threads = &reading->idle_threads;

	bool was_read = session_next(session, &unused, error) == READ_END;

	session_close(session);
	return was_read;
}

bool reading_start(struct reading *reading, struct error *error)
{
	if (reading->no_idle && !find_idle_threads(reading, error))
		return false;
	reading->session = session_open(reading->reader, reading->fd, &reading->settings, error);
	reading->reader = NULL;
	reading->settings.itrace = NULL;
	reading->diagnosis.session = reading->session;
	/* From a pipe, the wait is for a recorder that shares the terminal. */
	if (reading->session && !reading->quiet && reading->session->modified.tv_sec)
		terminal_show_progress(&reading->progress);
	return reading->session;
}

bool reading_begin(struct reading *reading, struct error *error)
{
	return reading_open(reading, error) && reading_start(reading, error);
}

FILE *reading_output(struct reading *reading)
{
	terminal_make_way();
	if (reading->session && reading->session->modified.tv_sec)
		terminal_write_seldom();
	reading->out = terminal_open_output(reading->wants_pager);
	if (reading->header || reading->header_only)
		header_text_print(reading->out, reading->session, reading->header_in_full);
	return reading->out;
}

void reading_tell_what_is_wrong(const struct reading *reading)
{
	session_tell_losses(reading->session);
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
	else if (reading->session && reading->tells_losses)
		reading_tell_what_is_wrong(reading);
	diagnosis_free(&reading->diagnosis);
	file_close(reading->fd);
	itrace_close(reading->settings.itrace);
	reader_close(reading->reader);
	session_close(reading->session);
	idle_threads_free(&reading->idle_threads);
	arena_free(&reading->paths);
	filter_options_free(&reading->settings.filter);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
