#include "commands/common/series_options.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/sinks/file_series.h"

#include <ctype.h>

/* A whole number above 0, and one of the letters of `units`. */
static bool parse_amount(const char *text, const char *units, const uint64_t *factors,
			 uint64_t *amount)
{
	char *rest;
	uint64_t number = strtoull(text, &rest, 10);
	const char *unit =
		isdigit((unsigned char)*text) && *rest && !rest[1] ? strchr(units, *rest) : NULL;

	return unit && number && !__builtin_mul_overflow(number, factors[unit - units], amount);
}

static bool parse_size(const char *text, uint64_t *bytes)
{
	return parse_amount(text, "BKMGkg",
			    (const uint64_t[]){ 1, 1 << 10, 1 << 20, 1 << 30, 1 << 10, 1 << 30 },
			    bytes);
}

static bool parse_duration(const char *text, uint64_t *nanoseconds)
{
	return parse_amount(text, "smhd",
			    (const uint64_t[]){ NS_PER_SECOND, 60 * NS_PER_SECOND,
						3600 * NS_PER_SECOND, 86400 * NS_PER_SECOND },
			    nanoseconds);
}

bool option_set_size(void *member, const char *value, struct error *error)
{
	return parse_size(value, member) ||
	       fail(error, "'%s' is not a size such as 500K, 20M or 1G", value);
}

bool option_set_duration(void *member, const char *value, struct error *error)
{
	return parse_duration(value, member) ||
	       fail(error, "'%s' is not a time such as 30s, 5m, 1h or 1d", value);
}

static bool add_trigger(void *member, const char *value, struct error *error)
{
	struct switch_triggers *triggers = member;

	if (!value || !*value || text_equals(value, "signal"))
		return triggers->on_signal = true;
	return parse_size(value, &triggers->bytes) ||
	       parse_duration(value, &triggers->nanoseconds) ||
	       fail(error, "'%s' is not signal, a size such as 100M, or a time such as 30s or 5m",
		    value);
}

static bool set_history(void *member, const char *value, struct error *error)
{
	struct history_choice *choice = member;

	choice->is_on = true;
	return !value || !*value || option_set_size(&choice->size, value, error);
}

#define AT(member) offsetof(struct series_settings, member)

const struct option_spec series_options[] = {
	{ 'o', "output", VALUE_REQUIRED, "FILE", option_set_text, AT(path),
	  "where to write, or - for standard output (default: perf.data)" },
	{ 0, "overwrite", VALUE_IF_ATTACHED, "SIZE", set_history, AT(overwrites),
	  "keep only the recent past, in that much memory (default: 16M),\nand write it at the end or at each switch" },
	{ 0, "switch-output", VALUE_IF_ATTACHED, "WHEN", add_trigger, AT(switches),
	  "start a new file at SIGUSR2, at a size such as 100M, or after a time such as 5m" },
	{ 0, "switch-max-files", VALUE_REQUIRED, "N", option_set_count, AT(most_files),
	  "keep only the latest N of those" },
	{ 0, "kcore", VALUE_NONE, NULL, option_set_flag, AT(copies_kernel),
	  "write a folder, with a copy of the running kernel's code" },
	{ 0, "timestamp-filename", VALUE_NONE, NULL, option_set_flag, AT(has_dates),
	  "add the date and time to the file's name" },
	{ 0, "max-size", VALUE_REQUIRED, "SIZE", option_set_size, AT(most_bytes),
	  "stop once that much has been written" },
	NEEDLESS(0, "tail-synthesize", VALUE_NONE, NULL,
		 "each file has the names and mappings that it needs"),
	{ 0 },
};
