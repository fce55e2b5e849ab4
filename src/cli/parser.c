#include "cli/parser.h"

#include "base/buffer.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/terminal.h"

#include <getopt.h>

enum { LIST_OPTIONS = 1, LIST_COMMANDS, FIRST_LONG_CODE = 256 };

/* One way to spell one option. */
struct form {
	const struct option_spec *spec;
	void *settings;
	const char *name; /* or NULL */
	bool negated;
};

struct parser {
	const struct command_line *line;
	ARRAY(struct form) forms;
	ARRAY(struct option) long_options;
	struct buffer letters;
	struct arena names;
	const char *command; /* "" for plumb itself */
	bool has_answered; /* a request for help */
};

static void add_form(struct parser *parser, struct form form)
{
	static const int has_arg[] = { no_argument, required_argument, optional_argument,
				       optional_argument };
	int code = FIRST_LONG_CODE + (int)parser->forms.count;

	array_push(&parser->forms, form);
	if (form.name)
		array_push(&parser->long_options,
			   (struct option){ form.name, has_arg[form.spec->use], NULL, code });
}

static void add_option(struct parser *parser, const struct option_spec *spec, void *settings)
{
	static const char *const marks[] = { "", ":", "::", "::" };
	const char *name = spec->name;

	if (spec->letter)
		buffer_format(&parser->letters, "%c%s", spec->letter, marks[spec->use]);
	add_form(parser, (struct form){ spec, settings, name, false });
	if (name && spec->use == VALUE_NONE &&
	    (spec->set != option_is_needless || !text_starts_with(name, "no-")))
		add_form(parser,
			 (struct form){ spec, settings,
					text_starts_with(name, "no-")
						? name + strlen("no-")
						: arena_format(&parser->names, "no-%s", name),
					true });
}

static const struct form *form_of(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG_CODE)
		return &parser->forms.items[code - FIRST_LONG_CODE];
	array_for_each (form, &parser->forms)
		if (code && form->spec->letter == code)
			return form;
	return NULL;
}

static bool set(const struct form *form, const char *value, struct error *error)
{
	return form->spec->set((char *)form->settings + form->spec->offset, value, error);
}

/* Tools pass '-F 1000' as one word, and -z=1. Only in a path or a separator does a space count. */
static const char *value_as_meant(const struct option_spec *spec, const char *value, bool is_letter)
{
	if (!value || spec->set == option_set_text)
		return value;
	value += is_letter && spec->use == VALUE_IF_ATTACHED && *value == '=';
	return value[strspn(value, " ")] ? value + strspn(value, " ") : value;
}

static bool apply(const struct form *form, bool is_letter, int argc, char **argv,
		  struct error *error)
{
	const struct option_spec *spec = form->spec;
	const char *value = value_as_meant(spec, optarg, is_letter);
	struct error cause;

	if (spec->use == VALUE_NONE)
		value = form->negated ? NULL : "";
	if (spec->use == VALUE_UNLESS_OPTION && !value && optind < argc && *argv[optind] != '-')
		value = argv[optind++];
	if (set(form, value, &cause))
		return true;
	error_set(error, "--%s: %.700s%s%s", form->name, cause.message,
		  spec->set == option_is_lacking ? "\n  " : "",
		  spec->set == option_is_lacking ? spec->help : "");
	error->blames_machine = cause.blames_machine;
	return false;
}

static bool apply_default(const struct parser *parser, const struct option_default *given,
			  struct error *error)
{
	struct error cause;
	bool is_on = true;

	array_for_each (form, &parser->forms) {
		if (!form->name || !text_equals(form->name, given->name))
			continue;

		bool is_flag = form->spec->use == VALUE_NONE;

		if (is_flag && !config_to_bool(given->value, &is_on))
			error_set(&cause, "'%s' is not true or false", given->value);
		else if (set(form,
			     !is_flag		      ? given->value
			     : is_on != form->negated ? ""
						      : NULL,
			     &cause))
			continue;
		return fail(error, "%s in %s: %.700s", given->source->key, given->source->path,
			    cause.message);
	}
	return true;
}

static void explain_long_word(const struct parser *parser, const char *word, struct buffer *out)
{
	char *typed = format_string("%.*s", (int)strcspn(word + 2, "="), word + 2);
	struct spelling spelling = { .typed = typed };
	struct buffer candidates = { 0 };

	array_for_each (form, &parser->forms) {
		if (form->name && text_starts_with(form->name, typed))
			buffer_format(&candidates, " --%s", form->name);
		else if (form->name)
			spelling_offer(&spelling, form->name);
	}
	if (candidates.count)
		buffer_format(out, "--%s is ambiguous\n  It could be:%.600s", typed,
			      buffer_text(&candidates));
	else
		buffer_format(out, "--%s is unknown", typed);
	if (!candidates.count && *spelling.nearest)
		buffer_format(out, "\n  Did you mean --%s?", spelling.nearest);
	array_free(&candidates);
	free(typed);
}

static void explain_letter(const struct parser *parser, int letter, struct buffer *out)
{
	const struct form *other_case = form_of(parser, letter ^ ('a' ^ 'A'));

	buffer_format(out, "-%c is unknown", letter);
	if (other_case && other_case->name && other_case->spec->set != option_is_lacking)
		buffer_format(out, "\n  Did you mean -%c, for --%s?", other_case->spec->letter,
			      other_case->name);
}

static void explain_mistake(const struct parser *parser, int code, char **argv, struct error *error)
{
	char letter[] = { '-', (char)optopt, '\0' };
	bool is_letter = optopt && optopt < FIRST_LONG_CODE;
	const char *word = is_letter ? letter : argv[optind - 1], *name = parser->command;
	struct buffer why = { 0 };

	if (code == ':' || optopt >= FIRST_LONG_CODE) {
		error_set(error, "%s %s", word, code == ':' ? "needs a value" : "takes no value");
		return;
	}
	if (is_letter)
		explain_letter(parser, optopt, &why);
	else
		explain_long_word(parser, word, &why);
	error_set(error, "the option %.900s\n  See: plumb %s%s--help", buffer_text(&why), name,
		  *name ? " " : "");
	array_free(&why);
}

static bool parse_all(struct parser *parser, int argc, char **argv, struct error *error)
{
	optind = optopt = 0;
	for (int code; (code = getopt_long(argc, argv, (char *)parser->letters.items,
					   parser->long_options.items, NULL)) != -1;) {
		const struct form *form = form_of(parser, code);

		parser->has_answered = code == 'h' || code == LIST_OPTIONS || code == LIST_COMMANDS;
		if (code == 'h')
			return help_print(parser->line, optarg ? optarg : "text", error);
		if (parser->has_answered) {
			help_print_names(parser->line, code == LIST_COMMANDS);
			return true;
		}
		if (!form)
			explain_mistake(parser, code, argv, error);
		if (!form || !apply(form, code < FIRST_LONG_CODE, argc, argv, error))
			return false;
	}
	return parser->line->takes_operands || optind == argc ||
	       fail(error, "'%s' is not an option of %s\n  To name a recording, use -i.",
		    argv[optind], parser->command);
}

static void add_request(struct parser *parser, const char *name, int has_arg, int code)
{
	array_push(&parser->long_options, (struct option){ name, has_arg, NULL, code });
}

/* Only in full, so that they do not make --list ambiguous. */
static bool asks_for(int argc, char **argv, const char *request)
{
	return argc > 1 && text_equals(argv[1], request);
}

int options_parse(const struct command_line *line, int argc, char **argv, int *status)
{
	struct parser parser = { line, .command = line->global ? line->global->command->name : "" };
	struct error error;
	bool parsed = true;

	buffer_add_text(&parser.letters, line->mixes_operands ? ":h" : "+:h");
	add_request(&parser, "help", optional_argument, 'h');
	if (asks_for(argc, argv, "--list-opts"))
		add_request(&parser, "list-opts", no_argument, LIST_OPTIONS);
	if (asks_for(argc, argv, "--list-cmds"))
		add_request(&parser, "list-cmds", no_argument, LIST_COMMANDS);
	for (size_t i = 0; i < line->group_count; i++)
		for (const struct option_spec *spec = line->groups[i].specs; spec->set; spec++)
			add_option(&parser, spec, line->groups[i].settings);
	array_push(&parser.letters, '\0');
	array_push(&parser.long_options, (struct option){ 0 });
	for (size_t i = 0; parsed && line->global && i < line->global->defaults.count; i++)
		parsed = apply_default(&parser, &line->global->defaults.items[i], &error);
	parsed = parsed && parse_all(&parser, argc, argv, &error);
	array_free(&parser.forms);
	array_free(&parser.long_options);
	array_free(&parser.letters);
	arena_free(&parser.names);
	if (!parsed)
		terminal_say(error.message);
	*status = parsed ? EXIT_SUCCESS : error.blames_machine ? EXIT_FAILURE : EXIT_USAGE;
	return parsed && !parser.has_answered ? optind : -1;
}
