/* Plugins for `plumb script -s PLUGIN.so [ARGUMENTS]`.
 *
 * A plugin defines `plumb_plugin`, and calls the functions of plumb.h without linking to anything:
 * plumb has them. It does not call plumb_next or plumb_close on the recording that it is given. */
#ifndef PLUMB_PLUGIN_H
#define PLUMB_PLUGIN_H

#include <plumb/plumb.h>

#ifdef __cplusplus
extern "C" {
#endif

/* plumb runs plugins of its own version and of all earlier ones. */
#define PLUMB_PLUGIN_VERSION 1

/* Any function may be NULL. Each returns 0 to go on, or a negative number to fail. */
struct plumb_plugin {
	uint32_t version; /* PLUMB_PLUGIN_VERSION */
	/* argv[0] is the plugin's name. What it puts in `*state` goes to the other two. */
	int (*start)(void **state, const struct plumb_recording *recording, int argc, char **argv);
	/* Gets each sample that passes the filters. A positive number says that it has seen enough.
	 */
	int (*sample)(void *state, const struct plumb_sample *sample);
	/* Is always called once `start` has succeeded. */
	int (*finish)(void *state);
};

__attribute__((visibility("default"))) extern const struct plumb_plugin plumb_plugin;

#ifdef __cplusplus
}
#endif

#endif
