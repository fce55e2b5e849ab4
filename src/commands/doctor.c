#include "analysis/doctor/diagnosis.h"
#include "capture/sampling/abilities.h"
#include "cli/terminal.h"
#include "commands/common/reading.h"
#include "views/doctor/finding_text.h"
#include "views/text/json.h"

#include <inttypes.h>

static const struct option_spec doctor_options[] = {
	{ 0, "json", VALUE_NONE, NULL, option_set_flag, 0, "print the findings as JSON" },
	{ 0 },
};

/* Unlike other commands, it has no default recording. */
static const struct option_spec input_options[] = {
	{ 'i', "input", VALUE_REQUIRED, "FILE", option_set_text, offsetof(struct reading, input),
	  "the recording to examine, or - for standard input" },
	{ 'f', "force", VALUE_NONE, NULL, option_set_flag, offsetof(struct reading, force),
	  "read it even if it belongs to another user" },
	{ 0 },
};

static void print_findings(FILE *out, const struct findings *findings)
{
	array_for_each (finding, &findings->all) {
		fputc('\n', out);
		finding_text_print(out, finding);
	}
}

static bool examine_machine(struct reading *reading, bool json, struct error *error)
{
	const struct catalog_settings *search = &reading->settings.search;

	if (search->symfs || search->kallsyms || search->vmlinux)
		return fail(error, "--symfs, --kallsyms and --vmlinux are for a recording\n"
				   "  Name it with -i.");

	struct abilities abilities = abilities_probe();
	struct findings findings = { 0 };
	FILE *out = reading_output(reading);

	if (!json)
		fputs("What this machine lets you record:\n", out);
	array_for_each (ability, &abilities.all) {
		if (!json)
			fprintf(out, "  %-4s %s%s%s\n", ability->obstacle ? "no" : "yes",
				ability->title, ability->detail ? ", and " : "",
				ability->detail ? ability->detail : "");
		if (ability->obstacle)
			findings_add(&findings, (struct finding){
							.id = ability->id,
							.fault = arena_format(
								&findings.text, "%s: %s",
								ability->title, ability->obstacle),
							.remedy = ability->remedy,
						});
	}
	(json ? findings_json_print : print_findings)(out, &findings);
	if (!json)
		fputs("\nTo examine a recording: plumb doctor -i FILE\n", out);
	findings_free(&findings);
	abilities_free(&abilities);
	return true;
}

static void print_diagnosis(struct reading *reading, const struct diagnosis *diagnosis, bool json)
{
	struct findings findings = diagnosis_conclude(diagnosis);
	FILE *out = reading_output(reading);
	size_t count = findings.all.count;

	if (!json && count)
		fprintf(out, "%zu finding%s", count, count == 1 ? "" : "s");
	if (!json)
		fprintf(out, "%s in %" PRIu64 " samples.\n", count ? "" : "Nothing is wrong",
			diagnosis->samples);
	(json ? findings_json_print : print_findings)(out, &findings);
	findings_free(&findings);
}

static bool examine_recording(struct reading *reading, bool json, struct error *error)
{
	if (!reading_open(reading, error))
		return false;
	/* Faults in debug info show only when it is read. */
	reading->settings.detail.inlines = true;
	if (!reading_start(reading, error))
		return false;

	struct session *session = reading->session;
	struct diagnosis *diagnosis = &reading->diagnosis;
	struct resolved_sample resolved;
	enum read_result result;

	diagnosis->counts_missing_binaries = true;
	while ((result = session_next(session, &resolved, error)) == READ_ONE)
		diagnosis_add(diagnosis, &resolved, session_stack(session, &resolved));
	if (result == READ_END) {
		session_symbolize(session, &reading->progress);
		print_diagnosis(reading, diagnosis, json);
	}
	return result == READ_END;
}

int command_doctor(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	bool json = false;
	const struct option_group groups[] = { { doctor_options, &json },
					       { input_options, &reading },
					       { reading_search_options, &reading },
					       { reading_itrace_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb doctor [-i FILE] [OPTIONS]",
		.summary =
			"Says what is wrong with a recording, how many samples that touches, and what to do.\n"
			"Without -i, says what this machine lets you record, and what would unlock more.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;

	if (options_parse(&command, argc, argv, &status) < 0)
		return status;
	reading.tells_losses = false;
	reading.itrace.usual_letters = ITRACE_OF_STACKS;

	bool done = (!json || json_is_available(&error)) &&
		    (reading.input ? examine_recording : examine_machine)(&reading, json, &error);

	return reading_end(&reading, done ? NULL : &error);
}
