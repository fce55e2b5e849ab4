#include "commands/reading.h"
#include "views/script_text.h"

static bool set_fields(void *member, const char *value, struct error *error)
{
	return script_fields_parse(member, value, error);
}

#define AT(member) offsetof(struct script_layout, member)

static const struct option_spec script_options[] = {
	{ 'F', "fields", VALUE_REQUIRED, "LIST", set_fields, AT(fields),
	  "of comm, pid, tid, cpu, misc, time, period, event, addr, ip, sym,\n"
	  "symoff, dso, srcline, trace, brstack, brstacksym; +FIELD and -FIELD\n"
	  "change the default; hw:, sw: or trace: in front limits it to those events" },
	{ 'G', "hide-call-graph", VALUE_NONE, NULL, option_set_flag, AT(hide_stacks),
	  "print one line for each sample" },
	{ 0, "ns", VALUE_NONE, NULL, option_set_flag, AT(nanoseconds),
	  "print times to the nanosecond" },
	{ 0, "full-source-path", VALUE_NONE, NULL, option_set_flag, AT(full_source_path),
	  "print whole paths in srcline" },
	{ 0 },
};

static bool script(struct reading *reading, const struct script_layout *layout, struct error *error)
{
	if (!reading_begin(reading, error))
		return false;

	FILE *out = reading_output(reading);

	reading->session->locations->detail.lines =
		script_fields_ask_for(&layout->fields, FIELD_SRCLINE);
	return reading->header_only || script_text_print(out, reading->session, layout, error);
}

int command_script(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct script_layout layout = { 0 };
	const struct option_group groups[] = { { script_options, &layout },
					       { reading_options, &reading } };
	const struct command_line command = {
		.usage = "plumb script [OPTIONS]",
		.summary = "Prints each sample in a recording, with its stack.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) >= 0)
		return reading_end(&reading, script(&reading, &layout, &error) ? NULL : &error);
	reading_end(&reading, NULL);
	return status;
}
