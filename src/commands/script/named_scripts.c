#include "commands/script/named_scripts.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "commands/common/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int command_runner(int argc, char **argv, const struct global_options *global);

static const struct named_script {
	const char *name, *purpose;
	const char *record, *report; /* the words that come before the user's */
	command_runner *run;
} scripts[] = {
	{ "flamegraph", "write flamegraph.html", "record -g", "flamegraph", command_flamegraph },
	{ "gecko", "write gecko_profile.json, for the Firefox Profiler", "record -g -F 99",
	  "export --format firefox -o gecko_profile.json", command_export },
	{ "stackcollapse", "print folded stacks", "record -g", "export --format folded",
	  command_export },
};

void named_scripts_list(void)
{
	puts("List of available trace scripts:");
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		printf("  %-36s %s\n", scripts[i].name, scripts[i].purpose);
}

struct invocation {
	ARRAY(char *) words;
	struct arena arena;
};

static void add_words(struct invocation *invocation, const char *text)
{
	char *rest = arena_copy_string(&invocation->arena, text);

	for (char *word; (word = text_next_item(&rest, " "));)
		array_push(&invocation->words, word);
}

static int invoke(struct invocation *invocation, command_runner *run,
		  const struct global_options *global)
{
	struct global_options own = *global;

	own.defaults.count = 0;
	array_push(&invocation->words, NULL);

	int status = run((int)invocation->words.count - 1, invocation->words.items, &own);

	array_free(&invocation->words);
	arena_free(&invocation->arena);
	return status;
}

static int record(const struct named_script *script, struct named_script_request request,
		  const char *more, const struct global_options *global)
{
	struct invocation invocation = { 0 };

	add_words(&invocation, script->record);
	add_words(&invocation, request.all_cpus ? "-a" : "");
	add_words(&invocation, more);
	for (char **word = request.words; *word; word++)
		array_push(&invocation.words, *word);
	return invoke(&invocation, command_record, global);
}

static int report(const struct named_script *script, struct named_script_request request,
		  const struct global_options *global)
{
	struct invocation invocation = { 0 };

	add_words(&invocation, script->report);
	if (request.input) {
		add_words(&invocation, "-i");
		array_push(&invocation.words, (char *)request.input);
	}
	for (char **word = request.words; *word; word++)
		if (text_equals(*word, "--save-only"))
			add_words(&invocation, "-o");
		else if (!text_equals(*word, "--"))
			array_push(&invocation.words, *word);
	return invoke(&invocation, script->run, global);
}

/* Ctrl-C ends the recording, and the report then follows. */
static int record_and_report(const struct named_script *script, struct named_script_request request,
			     const struct global_options *global)
{
	int ends[2], recorded = 0;
	pid_t recorder = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;

	if (recorder < 0) {
		notify(&terminal_notices, "cannot start the recorder: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	dup2(ends[!recorder], recorder ? STDIN_FILENO : STDOUT_FILENO);
	close(ends[0]);
	close(ends[1]);
	if (!recorder)
		_exit(record(script, request, "-q -o -", global));
	signal(SIGINT, SIG_IGN);

	int status = report(
		script, (struct named_script_request){ (char *[]){ NULL }, .input = "-" }, global);

	close(STDIN_FILENO);
	waitpid(recorder, &recorded, 0);
	return WIFEXITED(recorded) && WEXITSTATUS(recorded) ? WEXITSTATUS(recorded) : status;
}

int named_script_run(struct named_script_request request, const struct global_options *global)
{
	bool only_records = text_equals(*request.words, "record"),
	     only_reports = text_equals(*request.words, "report");
	const char *name = request.words[only_records || only_reports];

	for (const struct named_script *script = scripts;
	     name && script < scripts + COUNT_OF(scripts); script++) {
		if (!text_equals(script->name, name))
			continue;
		request.words += 1 + (only_records || only_reports);
		return only_records   ? record(script, request, "", global)
		       : only_reports ? report(script, request, global)
				      : record_and_report(script, request, global);
	}
	if (name && (only_records || only_reports))
		notify(&terminal_notices,
		       "plumb has no script named '%s'\n"
		       "  See script --list. One of perf's runs by its path: plumb script -s FOLDER/%s.py",
		       name, name);
	else
		notify(&terminal_notices,
		       "'%s' is not an option of script, or a script that script --list has\n"
		       "  To name a recording, use -i.",
		       *request.words);
	return EXIT_USAGE;
}
