#include "base/mapped_file.h"
#include "base/running_kernel.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"

#include <inttypes.h>

static const struct option_spec kallsyms_options[] = {
	NEEDLESS('v', "verbose", VALUE_NONE, NULL, "it has no more to say"),
	{ 0 },
};

static bool print_symbol(const char *name)
{
	struct kernel_symbol symbol;

	if (!running_kernel_find_symbol(name, &symbol)) {
		printf("%s: not found\n", name);
		return true;
	}
	if (!symbol.start && !symbol.end) {
		terminal_say("the kernel hides its addresses from this user\n  See: plumb doctor");
		return false;
	}
	printf("%s: %s %s %#" PRIx64 "-%#" PRIx64 " (%#" PRIx64 "-%#" PRIx64 ")\n", name,
	       *symbol.module ? symbol.module : "[kernel]",
	       *symbol.module ? symbol.module : KERNEL_NAME, symbol.start, symbol.end, symbol.start,
	       symbol.end);
	return true;
}

int command_kallsyms(int argc, char **argv, const struct global_options *global)
{
	const struct command_line command = {
		.global = global,
		.usage = "plumb kallsyms SYMBOL...",
		.summary = "Prints where symbols are in the running kernel.",
		.groups = &(struct option_group){ kallsyms_options, NULL },
		.group_count = 1,
		.takes_operands = true,
		.mixes_operands = true,
	};
	int status;
	int first = options_parse(&command, argc, argv, &status);

	if (first == argc) {
		terminal_say("kallsyms needs the name of a symbol");
		return EXIT_USAGE;
	}
	for (int i = first; first >= 0 && i < argc; i++)
		if (!print_symbol(argv[i]))
			return EXIT_FAILURE;
	return status;
}
