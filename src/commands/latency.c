#include "commands/common/reading.h"
#include "views/calls/call_text.h"

#define AT(member) offsetof(struct pairing, member)

static const struct option_spec latency_options[] = {
	{ 0, "entry", VALUE_REQUIRED, "NAME", option_set_text, AT(entry),
	  "the event that begins a call (default: the first of two)" },
	{ 0, "exit", VALUE_REQUIRED, "NAME", option_set_text, AT(exit), "the one that ends it" },
	{ 0, "key", VALUE_REQUIRED, "FIELD", option_set_text, AT(key),
	  "pair those that agree in this field (default: those of one thread)" },
	{ 0, "by", VALUE_REQUIRED, "FIELD", option_set_text, AT(grouped_by),
	  "also add the calls up for each value of this field" },
	{ 0, "mask-numbers", VALUE_NONE, NULL, option_set_flag, AT(masks_numbers),
	  "with --by, take texts that differ only in numbers for the same" },
	{ 'n', "slowest", VALUE_REQUIRED, "N", option_set_number, AT(most_slowest),
	  "show this many calls, and twice as many values (default: 5);\n0 shows no calls, and all values" },
	{ 0 },
};

static bool show(struct reading *reading, const struct pairing *pairing, struct error *error)
{
	if (!reading_begin(reading, error))
		return false;

	struct call_pairs pairs = { .session = reading->session };
	bool was_read = call_pairs_read(&pairs, pairing, error);

	if (was_read) {
		session_symbolize(reading->session, &reading->progress);
		call_text_print(reading_output(reading), &pairs,
				pairing->most_slowest ? 2 * pairing->most_slowest : UINT64_MAX);
	}
	call_pairs_free(&pairs);
	return was_read;
}

int command_latency(int argc, char **argv, const struct global_options *global)
{
	struct reading reading = reading_defaults(global);
	struct pairing pairing = { .most_slowest = 5 };
	const struct option_group groups[] = { { latency_options, &pairing },
					       { reading_options, &reading } };
	const struct command_line command = {
		.global = global,
		.usage = "plumb latency [OPTIONS]",
		.summary =
			"Pairs the entries and exits in a recording of two probes or tracepoints. It shows\n"
			"how long the calls took, and the slowest with their arguments and stacks.",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};
	struct error error;
	int status;
	bool has_failed = options_parse(&command, argc, argv, &status) >= 0 &&
			  !show(&reading, &pairing, &error);

	return reading_end(&reading, has_failed ? &error : NULL) ? EXIT_FAILURE : status;
}
