#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"

#include <stddef.h>

struct config_settings {
	bool lists, of_system, of_user;
};

#define AT(member) offsetof(struct config_settings, member)

static const struct option_spec specs[] = {
	{ 'l', "list", VALUE_NONE, NULL, option_set_flag, AT(lists),
	  "print all settings (default without a KEY)" },
	{ 0, "system", VALUE_NONE, NULL, option_set_flag, AT(of_system), "only /etc/perfconfig" },
	{ 0, "user", VALUE_NONE, NULL, option_set_flag, AT(of_user), "only ~/.perfconfig" },
	{ 0 },
};

static void print_entry(struct config *config, const struct config_entry *entry)
{
	if (entry)
		printf("%s=%s\n", text_printable(&config->arena, entry->key),
		       text_printable(&config->arena, entry->value));
}

/* Without a key, all of them. */
static bool show(enum config_scope scope, const char *key, struct error *error)
{
	struct config config = { 0 };
	bool was_read = config_read(&config, scope, &terminal_notices, error);

	if (was_read && key)
		print_entry(&config, config_find(&config, key));
	array_for_each (entry, &config.entries)
		if (was_read && !key && entry == config_find(&config, entry->key))
			print_entry(&config, entry);
	config_free(&config);
	return was_read;
}

static bool configure(const struct config_settings *settings, char **words, struct error *error)
{
	enum config_scope scope = settings->of_system ? CONFIG_SYSTEM
				  : settings->of_user ? CONFIG_USER
						      : CONFIG_ALL;
	bool done = true;

	if (settings->of_system && settings->of_user)
		return fail(error, "--system and --user each name a file; give only one");
	if (!*words)
		return show(scope, NULL, error);
	if (settings->lists)
		return fail(error, "--list prints all settings, and takes no key");
	for (; done && *words; words++) {
		char *value = *words;
		const char *key = strsep(&value, "=");

		done = value ? config_write(scope, key, value, error)
			     : (strchr(key, '.') ||
				fail(error, "'%s' is not a key, such as report.children", key)) &&
				       show(scope, key, error);
	}
	return done;
}

int command_config(int argc, char **argv, const struct global_options *global)
{
	struct config_settings settings = { 0 };
	const struct command_line command = {
		.global = global,
		.usage = "plumb config [OPTIONS] [KEY[=VALUE]...]",
		.summary = "Prints or changes the settings that plumb and perf share.",
		.groups = &(struct option_group){ specs, &settings },
		.group_count = 1,
		.takes_operands = true,
		.mixes_operands = true,
	};
	struct error error;
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first < 0)
		return status;
	return terminal_conclude(configure(&settings, argv + first, &error), &error);
}
