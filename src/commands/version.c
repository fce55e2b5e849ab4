#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"

#include <strings.h>

/* Of the perf whose commands and output plumb follows. */
#define PERF_VERSION "7.3"

/* By perf's names, since tools ask for those before they choose their flags. */
static const struct feature {
	const char *name;
	bool is_built_in;
} features[] = {
	{ "aio", true },
	{ "bpf", PLUMB_WITH_BPF },
	{ "bpf_skeletons", PLUMB_WITH_BPF },
	{ "debuginfod", PLUMB_WITH_DEBUGINFOD },
	{ "dwarf", true },
	{ "dwarf-unwind", true },
	{ "libcapstone", PLUMB_WITH_CAPSTONE },
	{ "libdw-dwarf-unwind", true },
	{ "libelf", true },
	{ "libopencsd", false },
	{ "libperl", false },
	{ "libpfm4", PLUMB_WITH_LIBPFM },
	{ "libpython", PLUMB_WITH_PYTHON },
	{ "libtraceevent", PLUMB_WITH_TRACEEVENT },
	{ "lzma", PLUMB_WITH_LZMA },
	{ "zlib", true },
	{ "zstd", true },
};

static void print_feature(const struct feature *feature)
{
	printf("%22s: [ %s ]\n", feature->name, feature->is_built_in ? "on " : "OFF");
}

int command_version(int argc, char **argv, const struct global_options *global)
{
	static const struct option_spec specs[] = {
		{ 0, "build-options", VALUE_NONE, NULL, option_set_flag, 0,
		  "also print what this build has" },
		{ 0 },
	};
	bool has_features = false;
	const struct command_line command = {
		.global = global,
		.usage = "plumb version [OPTIONS]",
		.summary =
			"Prints the version. Run as perf, it first gives that of the perf it follows.",
		.groups = &(struct option_group){ specs, &has_features },
		.group_count = 1,
	};
	int status;

	if (options_parse(&command, argc, argv, &status) < 0)
		return status;
	if (text_equals(text_base_name(*global->whole_command_line), "perf"))
		puts("perf version " PERF_VERSION ".plumb-" PLUMB_VERSION);
	else
		puts("plumb version " PLUMB_VERSION);
	for (size_t i = 0; has_features && i < COUNT_OF(features); i++)
		print_feature(&features[i]);
	return EXIT_SUCCESS;
}

static bool has_feature(const char *name, bool quiet)
{
	struct error error;

	for (size_t i = 0; i < COUNT_OF(features); i++) {
		if (strcasecmp(features[i].name, name) != 0)
			continue;
		if (!quiet)
			print_feature(&features[i]);
		return features[i].is_built_in;
	}
	error_set(&error, "the feature '%s' is unknown\n  See: plumb version --build-options",
		  name);
	if (!quiet)
		terminal_say(error.message);
	return false;
}

int command_check(int argc, char **argv, const struct global_options *global)
{
	static const struct option_spec specs[] = {
		{ 'q', "quiet", VALUE_NONE, NULL, option_set_flag, 0, "print nothing" },
		{ 0 },
	};
	bool quiet = false, has_all = true;
	const struct command_line command = {
		.global = global,
		.usage = "plumb check feature [OPTIONS] NAME[,NAME...]",
		.summary = "Fails unless this build has all those features.",
		.groups = &(struct option_group){ specs, &quiet },
		.group_count = 1,
		.takes_operands = true,
		.mixes_operands = true,
	};
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0)
		return status;
	if (argc - first != 2 || !text_equals(argv[first], "feature")) {
		terminal_say("check takes the word feature and a list\n  See: plumb check --help");
		return EXIT_USAGE;
	}
	for (const char *name; (name = text_next_item(&argv[first + 1], ","));)
		has_all &= has_feature(name, quiet);
	return has_all ? EXIT_SUCCESS : EXIT_FAILURE;
}
