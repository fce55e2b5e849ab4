#include "plugins/plugin.h"

#include "base/text.h"
#include "library/handles.h"
#include "plugins/shared_object.h"

#include <plumb/plugin.h>
#include <unistd.h>

const struct plumb_plugin *plugin_load(const char *name, struct error *error)
{
	if (text_ends_with(name, ".pl") || text_starts_with(name, "perl:")) {
		error_set(error, "-s: scripts in Perl are perf's, and plumb does not run them\n"
				 "  It runs those in Python, and plugins in C.");
		return NULL;
	}

	void *object = shared_object_open(name, NULL, error);
	const struct plumb_plugin *plugin =
		object ? shared_object_find(object, "plumb_plugin") : NULL;

	if (plugin && plugin->version && plugin->version <= PLUMB_PLUGIN_VERSION)
		return plugin;
	if (plugin)
		error_set(error, "%s is a plugin of version %u, and this plumb runs 1 to %d", name,
			  plugin->version, PLUMB_PLUGIN_VERSION);
	else if (object)
		error_set(error,
			  "%s is not a plugin: it does not define plumb_plugin\n"
			  "  For a filter made for perf, use --dlfilter.",
			  name);
	return NULL;
}

static bool give_samples(const struct plumb_plugin *plugin, struct plumb_recording *recording,
			 void *state, const char *name, struct error *error)
{
	enum read_result result = READ_ONE;
	int answer = 0;

	while (!answer && (result = handles_next(recording, error)) == READ_ONE)
		answer = plugin->sample ? plugin->sample(state, &recording->sample) : 0;
	if (answer < 0)
		return fail(error, "%s failed at a sample, with %d", name, answer);
	return result != READ_FAILED;
}

bool plugin_run(const struct plumb_plugin *plugin, struct session *session, char **arguments,
		struct error *error)
{
	struct plumb_recording recording = { .session = session };
	const char *name = arguments[0];
	void *state = NULL;
	int count = 0;

	while (arguments[count])
		count++;
	optind = 0; /* so that it can use getopt */

	int answer = plugin->start ? plugin->start(&state, &recording, count, arguments) : 0;

	if (answer)
		return fail(error, "%s failed to start, with %d", name, answer);

	bool was_read = give_samples(plugin, &recording, state, name, error);

	answer = plugin->finish ? plugin->finish(state) : 0;
	handles_free(&recording);
	return was_read &&
	       (answer >= 0 || fail(error, "%s failed at the end, with %d", name, answer));
}
