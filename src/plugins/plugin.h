/* `script -s`: runs a plugin over a session. */
#pragma once

#include "session/session.h"

struct plumb_plugin;

const struct plumb_plugin *plugin_load(const char *name, struct error *error);

/* `arguments` starts with the plugin's name, and ends with NULL. */
bool plugin_run(const struct plumb_plugin *plugin, struct session *session, char **arguments,
		struct error *error);
