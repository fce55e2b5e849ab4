/* Takes the place of this folder in a build without protobuf. */
#include "agent/agent.h"

enum agent_ending agent_run(struct recorder *recorder, const struct agent_settings *settings,
			    struct error *error)
{
	(void)recorder;
	(void)settings;
	error_set(
		error,
		"this plumb was built without the agent; libprotobuf-c-dev and protobuf-c-compiler enable it");
	return AGENT_FAILED;
}
