#include "commands/event_options.h"

static bool add_events(void *member, const char *value, struct error *error)
{
	return event_list_add(member, value, error);
}

const struct option_spec event_options[] = {
	{ 'e', "event", VALUE_REQUIRED, "LIST", add_events, 0,
	  "the events, each with :u or :k if wanted" },
	{ 0 },
};
