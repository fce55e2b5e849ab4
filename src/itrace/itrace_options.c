#include "itrace/itrace_options.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { USUAL_LAST_BRANCHES = 64, MOST_LAST_BRANCHES = 1024 };

/* Moves past the number, if there is one. */
static uint64_t take_number(const char **text, uint64_t otherwise)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return otherwise;

	uint64_t number = strtoull(*text, &end, 10);

	*text = end;
	return number;
}

static void take_period(struct itrace_options *options, const char **text)
{
	static const struct {
		const char *name;
		enum period_unit unit;
		uint64_t size;
	} units[] = {
		{ "i", PERIOD_INSTRUCTIONS, 1 },       { "t", PERIOD_TICKS, 1 },
		{ "ms", PERIOD_NANOSECONDS, 1000000 }, { "us", PERIOD_NANOSECONDS, 1000 },
		{ "ns", PERIOD_NANOSECONDS, 1 },       { "", PERIOD_NANOSECONDS, 1 },
	};
	size_t i = 0;

	if (!isdigit((unsigned char)**text))
		return;

	uint64_t count = take_number(text, 0);

	*text += strspn(*text, " ,");
	while (!text_starts_with(*text, units[i].name))
		i++;
	*text += strlen(units[i].name);
	options->unit = count ? units[i].unit : PERIOD_INSTRUCTIONS;
	if (__builtin_mul_overflow(count ? count : 1, count ? units[i].size : 1, &options->period))
		options->period = UINT64_MAX;
}

static bool take_kinds_of_error(struct itrace_options *options, const char **text,
				struct error *error)
{
	for (; **text == '+' || **text == '-'; *text += 2) {
		if ((*text)[1] != 'o' && (*text)[1] != 'l')
			return fail(error, "'e' takes only +o, -o, +l and -l");
		*((*text)[1] == 'o' ? &options->hides_overflows : &options->hides_losses) =
			**text == '-';
	}
	return true;
}

static bool refuse(char letter, struct error *error)
{
	const char *reason =
		strchr("fmMtaT", letter) ? "It is for Arm's traces, which plumb does not decode."
		: strchr("GL", letter)
			? "g and l give those to the samples that are made of the trace."
		: strchr("oI", letter) ? "libipt does not decode those packets."
		: letter == 'q'	       ? "It always decodes the whole path."
		: letter == 'A' ? "The field ipc is only given where the trace counts cycles."
		: letter == 'd' ? "script --itrace=e lists what could not be decoded."
				: NULL;

	return reason ? fail(error, "'%c' is perf's, and plumb does not have it\n  %s", letter,
			     reason)
		      : fail(error, "it has a letter that is none of iybcrxwpeglsZ");
}

static bool take_letter(struct itrace_options *options, const char **text, struct error *error)
{
	static const char plain[] = "bcrxwpZ";
	bool *const flags[] = { &options->branches,	&options->calls,    &options->returns,
				&options->transactions, &options->ptwrites, &options->power,
				&options->is_timeless };
	const char letter = *(*text)++;

	switch (letter) {
	case 'i':
	case 'y':
		*(letter == 'i' ? &options->instructions : &options->cycles) = true;
		take_period(options, text);
		return true;
	case 'e':
		options->errors = true;
		return take_kinds_of_error(options, text, error);
	case 'g':
		options->stack_depth = take_number(text, UINT64_MAX);
		return options->stack_depth || fail(error, "a stack needs at least 1 frame");
	case 'l':
		options->last_branches = take_number(text, USUAL_LAST_BRANCHES);
		return options->last_branches - 1 < MOST_LAST_BRANCHES ||
		       fail(error, "'l' takes 1 to %d branches", MOST_LAST_BRANCHES);
	case 's':
		options->skipped = take_number(text, UINT64_MAX);
		return options->skipped != UINT64_MAX || fail(error, "'s' needs a number");
	default:
		if (!strchr(plain, letter))
			return refuse(letter, error);
		*flags[strchr(plain, letter) - plain] = true;
		return true;
	}
}

bool itrace_options_parse(struct itrace_options *options, const char *text, struct error *error)
{
	while (*(text += strspn(text, " ,")))
		if (!take_letter(options, &text, error))
			return false;
	return true;
}
