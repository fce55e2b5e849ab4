#include "commands/common/helpers.h"

#include "commands/common/commands.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void record(struct global_options global, const char *path,
			     const struct text_list *flags, char **command)
{
	static struct text_list words; /* it lasts until the end */

	array_push(&words, *global.whole_command_line);
	array_push(&words, "record");
	array_for_each (flag, flags)
		array_push(&words, *flag);
	array_push(&words, "-o");
	array_push(&words, path);
	for (array_push(&words, "--"); *command; command++)
		array_push(&words, *command);
	array_push(&words, NULL);
	global.whole_command_line = (char **)words.items;
	global.defaults.count = 0;
	_exit(command_record((int)words.count - 2, global.whole_command_line + 1, &global));
}

bool helper_record(const struct global_options *global, const char *path,
		   const struct text_list *flags, char **command, int *status, struct error *error)
{
	struct stat before = { 0 }, after;

	stat(path, &before);
	signal(SIGCHLD, SIG_DFL);

	pid_t child = fork();

	if (child < 0)
		return fail(error, "cannot start the recorder: %s", strerror(errno));
	if (!child)
		record(*global, path, flags, command);

	void (*usual)(int) = signal(SIGINT, SIG_IGN);

	waitpid(child, status, 0);
	signal(SIGINT, usual);
	*status = WIFSIGNALED(*status) ? 128 + WTERMSIG(*status) : WEXITSTATUS(*status);
	return (stat(path, &after) == 0 && after.st_ino != before.st_ino) ||
	       fail(error, "nothing was recorded");
}

bool helper_open(const char *path, struct error *error)
{
	enum { PATIENCE_MS = 2000, STEP_MS = 10 };
	const char *chosen = getenv("BROWSER");
	char *opener = copy_string(chosen && *chosen ? chosen : "xdg-open");
	/* A whole path cannot be taken for an option. */
	char *words[] = { opener, realpath(path, NULL), NULL };
	int status = 0;
	pid_t child = 0;

	opener[strcspn(opener, ":")] = '\0';

	int failure = words[1] ? posix_spawnp(&child, opener, NULL, NULL, words, environ) : errno;

	/* One that fails does so at once, and one that is the browser itself goes on. */
	for (int waited = 0; !failure && waited < PATIENCE_MS && !waitpid(child, &status, WNOHANG);
	     waited += STEP_MS)
		usleep(STEP_MS * 1000);
	if (failure || status)
		error_set(error,
			  "%s is written, but %.100s %s%s\n  Open it yourself, or set BROWSER.",
			  path, opener, failure ? "cannot be run: " : "could not open it",
			  failure ? strerror(failure) : "");
	free(words[1]);
	free(opener);
	return !failure && !status;
}
