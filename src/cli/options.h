/* Command lines, described by tables from which help.h makes the rest. */
#pragma once

#include "base/error.h"
#include "base/text_list.h"
#include "cli/config.h"

enum value_use {
	VALUE_NONE, /* also makes --no-NAME, or --NAME if the name starts with "no-" */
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

struct option_group {
	const struct option_spec *specs; /* ends with one that has no setter */
	void *settings;
};

option_setter option_set_flag; /* a bool */
option_setter option_count_uses; /* an unsigned, for a flag that may be repeated */
option_setter option_set_text; /* a const char * */
option_setter option_add_text; /* a struct text_list */
option_setter option_set_count; /* a uint64_t above 0 */
option_setter option_set_number; /* a uint64_t that would fit an int */
option_setter option_set_percent; /* a double */
option_setter option_is_always_so; /* for a flag of perf's that asks for what plumb does anyway */
option_setter option_is_needless, option_is_lacking; /* see below */

/* For a flag that only tunes perf's own machinery. It is accepted, and help says so. */
#define NEEDLESS(letter, name, use, value_name, why)                                               \
	{                                                                                          \
		letter, name, use, value_name, option_is_needless, 0,                              \
			"plumb has no need of it: " why                                            \
	}

/* For one that plumb lacks. It is refused with `instead`, and help leaves it out. */
#define LACKING(letter, name, instead)                                                             \
	{                                                                                          \
		letter, name, VALUE_IF_ATTACHED, NULL, option_is_lacking, 0, instead               \
	}

/* A value for an option, from a configuration file. The command line goes after it. */
struct option_default {
	const char *name, *value;
	const struct config_entry *source;
};

/* What came before the command's name. */
struct global_options {
	const char *buildid_dir;
	bool no_pager, paginates;
	struct config config;
	ARRAY(struct option_default) defaults; /* for the command */
	char **whole_command_line; /* ends with NULL */
	const struct command *command; /* the one that is being run */
};

struct command {
	const char *name;
	int (*run)(int argc, char **argv, const struct global_options *global);
	const char *purpose;
	const char *manual_page; /* under docs/ */
	const char *examples;
};

/* The values that some option takes, for help to list. */
struct value_list {
	const char *title; /* NULL if there are none */
	bool (*describe)(size_t index, const char **name, const char **help); /* fails at the end */
};

struct command_line {
	const struct global_options *global; /* NULL for plumb's own line */
	const struct command *commands; /* that follow it, if any; ends with one that has no name */
	const char *usage, *summary;
	const struct option_group *groups;
	size_t group_count;
	struct value_list values;
	bool takes_operands;
	bool mixes_operands; /* with options: they are moved to the end */
};

/* Visits each option that help lists. */
#define for_each_option(spec, line)                                                                \
	for (const struct option_group *group = (line)->groups;                                    \
	     group < (line)->groups + (line)->group_count; group++)                                \
		for (const struct option_spec *spec = group->specs; (spec)->set; (spec)++)         \
			if ((spec)->set != option_is_lacking)
