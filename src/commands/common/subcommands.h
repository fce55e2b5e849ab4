/* Commands such as `sched`, whose first operand says what to do. */
#pragma once

#include "commands/common/reading.h"

struct subcommand {
	const char *name;
	/* `reading` has the flags that came before the name. It ends that. */
	int (*run)(int argc, char **argv, const struct global_options *global,
		   struct reading *reading);
	const char *purpose;
	const char *instead; /* without `run`: for one of perf's that plumb lacks */
};

/* `all` ends with one that has no name. As in perf, three letters of a name are enough. */
int subcommand_run(const struct subcommand *all, const struct command_line *line, int argc,
		   char **argv, struct reading *reading);

/* The subcommand `script`. */
int subcommand_script(int argc, char **argv, const struct global_options *global,
		      struct reading *reading);
