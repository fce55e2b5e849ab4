#include "commands/common/target_options.h"

#include "base/text.h"

#include <stddef.h>

enum { HIGHEST_TASK = 1 << 22 };

/* Spaces separate ids too, as pidof and pgrep print them. */
bool option_add_tasks(void *member, const char *value, struct error *error)
{
	struct id_list *ids = member;
	char *copy = copy_string(value), *rest = copy;
	size_t before = ids->count;
	bool valid = true;
	uint64_t id;

	for (char *item; valid && (item = text_next_item(&rest, ", \n"));) {
		valid = text_to_u64(item, &id) && id <= HIGHEST_TASK;
		array_push(ids, (int)id);
	}
	free(copy);
	return (valid && ids->count > before) ||
	       fail(error, "'%s' is not a list of ids, such as 123,456", value);
}

bool option_add_cpus(void *member, const char *value, struct error *error)
{
	struct id_list *cpus = member;
	char *copy = copy_string(value);
	size_t before = cpus->count;
	bool valid = id_list_add_cpus(cpus, copy) && cpus->count > before;

	free(copy);
	return valid || fail(error, "'%s' is not a list of CPUs, such as 0,2-4", value);
}

/* An empty item stands for an event that is not limited. */
static bool add_cgroups(void *member, const char *value, struct error *error)
{
	struct target *target = member;
	char *copy = copy_string(value), *rest = copy;

	(void)error;
	for (char *item; (item = strsep(&rest, ","));) {
		const char *name = text_next_item(&item, "");

		array_push(&target->cgroups, copy_string(name ? name : ""));
	}
	free(copy);
	return true;
}

static bool set_delay(void *member, const char *value, struct error *error)
{
	return control_parse_delay(member, value, error);
}

#define AT(member) offsetof(struct target, member)

const struct option_spec target_options[] = {
	{ 'p', "pid", VALUE_REQUIRED, "PIDS", option_add_tasks, AT(pids),
	  "these processes, and all that they start" },
	{ 0, "descendants", VALUE_NONE, NULL, option_set_flag, AT(with_descendants),
	  "with -p, also the processes that they have started already" },
	{ 't', "tid", VALUE_REQUIRED, "LIST", option_add_tasks, AT(tids),
	  "these threads, and all that they start" },
	{ 'u', "uid", VALUE_REQUIRED, "USER", option_set_text, AT(user),
	  "this user's processes, and all that they start" },
	{ 'a', "all-cpus", VALUE_NONE, NULL, option_set_flag, AT(all_cpus),
	  "the whole system (default without a command)" },
	{ 'C', "cpu", VALUE_REQUIRED, "LIST", option_add_cpus, AT(cpus),
	  "whatever runs on these CPUs, such as 0,2-4" },
	{ 'G', "cgroup", VALUE_REQUIRED, "LIST", add_cgroups, 0,
	  "whatever runs in this cgroup; or one for each event" },
	{ 0 },
};

const struct option_spec delay_options[] = {
	{ 'D', "delay", VALUE_REQUIRED, "MS", set_delay, AT(control),
	  "start after this many milliseconds, or with -1 only when told to;\nor run in ranges of them: 10-20,30-40" },
	{ 0 },
};

const struct option_spec control_options[] = {
	{ 0, "control", VALUE_REQUIRED, "CHANNEL", option_set_text, AT(control.channel),
	  "fifo:CTL[,ACK] or fd:CTL[,ACK], which takes enable, disable and stop" },
	{ 0 },
};
