#include "cli/parser.h"

#include "base/buffer.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/terminal.h"

#include <getopt.h>

enum { UNSUPPORTED_CODE = 1, FIRST_LONG_CODE = 256 };

/* One way to spell one option. */
struct spelling {
	const struct option_spec *spec;
	void *settings;
	bool negated;
};

struct parser {
	ARRAY(struct spelling) spellings;
	ARRAY(struct option) long_options;
	struct buffer letters;
	struct arena names;
	const char *command; /* "" for plumb itself */
};

static void add_spelling(struct parser *parser, struct spelling spelling, const char *name)
{
	static const int has_arg[] = { no_argument, required_argument, optional_argument,
				       optional_argument };
	int code = FIRST_LONG_CODE + (int)parser->spellings.count;

	array_push(&parser->spellings, spelling);
	if (name)
		array_push(&parser->long_options,
			   (struct option){ name, has_arg[spelling.spec->use], NULL, code });
}

static void add_option(struct parser *parser, const struct option_spec *spec, void *settings)
{
	static const char *const marks[] = { "", ":", "::", "::" };

	if (spec->letter)
		buffer_format(&parser->letters, "%c%s", spec->letter, marks[spec->use]);
	add_spelling(parser, (struct spelling){ spec, settings, false }, spec->name);
	if (option_can_be_negated(spec))
		add_spelling(parser, (struct spelling){ spec, settings, true },
			     arena_format(&parser->names, "no-%s", spec->name));
}

static const struct spelling *spelling_of(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG_CODE)
		return &parser->spellings.items[code - FIRST_LONG_CODE];
	array_for_each (spelling, &parser->spellings)
		if (code && spelling->spec->letter == code)
			return spelling;
	return NULL;
}

static bool apply(const struct spelling *spelling, int argc, char **argv, struct error *error)
{
	const struct option_spec *spec = spelling->spec;
	const char *value = optarg;
	struct error cause;

	if (spec->use == VALUE_NONE)
		value = spelling->negated ? NULL : "";
	if (spec->use == VALUE_UNLESS_OPTION && !value && optind < argc && *argv[optind] != '-')
		value = argv[optind++];
	return spec->set((char *)spelling->settings + spec->offset, value, &cause) ||
	       fail(error, "--%s: %.900s", spec->name, cause.message);
}

static void explain_mistake(const struct parser *parser, int code, char **argv, struct error *error)
{
	char letter[] = { '-', (char)optopt, '\0' };
	const char *word = optopt && optopt < FIRST_LONG_CODE ? letter : argv[optind - 1];
	const char *name = parser->command;

	if (code == ':')
		error_set(error, "%s needs a value", word);
	else if (optopt >= FIRST_LONG_CODE)
		error_set(error, "%s takes no value", word);
	else
		error_set(
			error,
			"the option %s is unknown, ambiguous or not supported\n  See: plumb %s%s--help",
			word, name, *name ? " " : "");
}

/* `help_form` is left as it is unless help is asked for. */
static bool parse_all(const struct parser *parser, int argc, char **argv, const char **help_form,
		      struct error *error)
{
	optind = optopt = 0;
	for (int code; (code = getopt_long(argc, argv, (char *)parser->letters.items,
					   parser->long_options.items, NULL)) != -1;) {
		const struct spelling *spelling = spelling_of(parser, code);

		if (code == 'h') {
			*help_form = optarg ? optarg : "text";
			return true;
		}
		if (!spelling)
			explain_mistake(parser, code, argv, error);
		if (!spelling || !apply(spelling, argc, argv, error))
			return false;
	}
	return true;
}

int options_parse(const struct command_line *command, int argc, char **argv, int *status)
{
	struct parser parser = { .command = command->command ? argv[0] : "" };
	const char *help_form = NULL;
	struct error error;

	buffer_add_text(&parser.letters, command->mixes_operands ? ":h" : "+:h");
	array_push(&parser.long_options, (struct option){ "help", optional_argument, NULL, 'h' });
	for (size_t i = 0; i < command->group_count; i++)
		for (const struct option_spec *spec = command->groups[i].specs; spec->set; spec++)
			add_option(&parser, spec, command->groups[i].settings);
	for (const char *const *name = command->unsupported; name && *name; name++)
		array_push(&parser.long_options,
			   (struct option){ *name, optional_argument, NULL, UNSUPPORTED_CODE });
	array_push(&parser.letters, '\0');
	array_push(&parser.long_options, (struct option){ 0 });

	bool parsed = parse_all(&parser, argc, argv, &help_form, &error);

	array_free(&parser.spellings);
	array_free(&parser.long_options);
	array_free(&parser.letters);
	arena_free(&parser.names);
	if (parsed && !help_form && !command->takes_operands && optind < argc)
		parsed = fail(&error, "'%s' is not an option of %s\n  To name a recording, use -i.",
			      argv[optind], argv[0]);
	if (help_form)
		parsed = help_print(command, help_form, &error);
	if (!parsed)
		terminal_say(error.message);
	*status = parsed ? EXIT_SUCCESS : EXIT_USAGE;
	return parsed && !help_form ? optind : -1;
}
