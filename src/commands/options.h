/* Command lines, described by tables from which help.h makes the rest. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum value_use {
	VALUE_NONE, /* also makes --no-NAME, unless the name starts with that */
	VALUE_REQUIRED,
	VALUE_IF_ATTACHED, /* -z5 or --level=5 */
	VALUE_UNLESS_OPTION, /* also the next word, if that does not start with a dash */
};

/* Stores `value` in the member of the settings at `member`. For a flag it is "" or, after "no-",
 * NULL. For a value that may be left out, it may be NULL. */
typedef bool option_setter(void *member, const char *value, struct error *error);

struct option_spec {
	char letter; /* or 0 */
	const char *name; /* or NULL */
	enum value_use use;
	const char *value_name;
	option_setter *set;
	size_t offset;
	const char *help;
};

bool option_can_be_negated(const struct option_spec *spec);

struct option_group {
	const struct option_spec *specs; /* ends with one that has no setter */
	void *settings;
};

struct text_list {
	const char **items;
	size_t count, capacity;
};

option_setter option_set_flag; /* a bool */
option_setter option_set_text; /* a const char * */
option_setter option_add_text; /* a struct text_list */
option_setter option_set_count; /* a uint64_t above 0 */
option_setter option_set_number; /* a uint64_t that would fit an int */
option_setter option_set_percent; /* a double */
option_setter option_is_always_so; /* for a flag of perf's that asks for what plumb does anyway */

struct command_line {
	const char *usage, *summary;
	const struct option_group *groups;
	size_t group_count;
	const char *const
		*lacks; /* perf's names that would pass for abbreviations; ends with NULL */
	bool lists_commands; /* so it is plumb's own */
	bool takes_operands;
	bool mixes_operands; /* with options: they are moved to the end */
};

enum { EXIT_USAGE = 129 }; /* as perf's */

/* Options end at the first word that is not one. Returns that word's index, or -1 if the command
 * should exit with `status`, because of --help or a mistake that has been explained. */
int options_parse(const struct command_line *command, int argc, char **argv, int *status);
