#include "base/draft.h"
#include "cli/terminal.h"
#include "commands/common/output_file.h"
#include "views/script/samples_json.h"
#include "views/text/json.h"

#include <inttypes.h>
#include <sys/stat.h>

struct conversion {
	const char *output;
	struct reading reading;
};

#define AT(member) offsetof(struct conversion, member)
#define NO_CTF "It is for CTF, which plumb does not write. Use --to-json, or plumb export."

static const struct option_spec convert_options[] = {
	{ 0, "to-json", VALUE_REQUIRED, "FILE", option_set_text, AT(output),
	  "where to write; --force lets it replace a file" },
	{ 0, "time", VALUE_REQUIRED, "RANGES", option_set_text, AT(reading.settings.filter.times),
	  "only START,STOP in seconds, or shares: 10%/2, 0%-10%" },
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it has no more to say"),
	LACKING(0, "to-ctf", NO_CTF),
	LACKING(0, "all", NO_CTF),
	LACKING(0, "tod", NO_CTF),
	{ 0 },
};

static bool convert(struct conversion *conversion, struct error *error)
{
	struct reading *reading = &conversion->reading;
	const char *output = conversion->output;
	struct draft draft = { 0 };
	struct stat existing;
	uint64_t count = 0;

	if (!output)
		return fail(error, "data convert needs --to-json FILE");
	if (!reading->force && stat(output, &existing) == 0 && S_ISREG(existing.st_mode))
		return fail(error, "%s exists\n  Use --force to replace it.", output);
	reading->inlines = false;
	reading->itrace.usual_letters = ITRACE_OF_STACKS;
	reading->settings.filtering = DROPS_ALL;

	bool is_converted =
		json_is_available(error) && reading_begin(reading, error) &&
		output_file_check(output, reading, error) &&
		draft_open(&draft, (struct draft_settings){ output, .is_private = true }, error) &&
		samples_json_write(draft.fd, reading->session, &count, error) &&
		draft_publish(&draft, error);

	draft_close(&draft);
	if (is_converted)
		notify(&terminal_notices, "wrote %" PRIu64 " samples to %s", count, output);
	return is_converted;
}

int command_data(int argc, char **argv, const struct global_options *global)
{
	struct conversion conversion = { .reading = reading_defaults(global) };
	const struct option_group groups[] = { { convert_options, &conversion },
					       { reading_input_options, &conversion.reading },
					       { reading_search_options, &conversion.reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb data convert --to-json FILE [OPTIONS]",
		.summary = "Writes a recording's header and each of its samples as JSON.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0)
		return status;
	if (argc - first != 1 || !text_equals(argv[first], "convert")) {
		terminal_say("data has one subcommand\n  plumb data convert --to-json FILE");
		return EXIT_USAGE;
	}
	return reading_end(&conversion.reading, convert(&conversion, &error) ? NULL : &error);
}
