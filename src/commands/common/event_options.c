#include "commands/common/event_options.h"

static bool add_events(void *member, const char *value, struct error *error)
{
	return event_list_add(member, value, error);
}

static bool set_arguments(void *member, const char *value, struct error *error)
{
	return event_list_set_arguments(member, value, error);
}

static bool add_filter(void *member, const char *value, struct error *error)
{
	return event_list_filter(member, value, error);
}

static bool exclude_self(void *member, const char *value, struct error *error)
{
	return !value || event_list_filter(member, event_list_filter_against_self(member), error);
}

const struct option_spec event_options[] = {
	{ 'e', "event", VALUE_REQUIRED, "EVENTS", add_events, 0,
	  "the events; `plumb list` shows those there are" },
	{ 0, "filter", VALUE_REQUIRED, "TEST", add_filter, 0,
	  "for the tracepoints of the -e before it, such as 'prev_pid != 0'" },
	{ 0, "args", VALUE_REQUIRED, "LIST", set_arguments, 0,
	  "what the probes of the -e before it fetch, such as 'size req->path:string'" },
	{ 0, "exclude-perf", VALUE_NONE, NULL, exclude_self, 0,
	  "leave plumb itself out of the tracepoints of the -e before it" },
	{ 0, "pfm-events", VALUE_REQUIRED, "EVENTS", add_events, 0,
	  "the same as -e, which also takes libpfm4's names" },
	{ 0, "all-user", VALUE_NONE, NULL, option_set_flag, offsetof(struct event_list, only_user),
	  "count only in user space, for events that do not say where" },
	{ 0, "all-kernel", VALUE_NONE, NULL, option_set_flag,
	  offsetof(struct event_list, only_kernel), "the same for the kernel" },
	{ 0 },
};
