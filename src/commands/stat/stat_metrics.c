#include "commands/stat/stat_metrics.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/host/host.h"
#include "capture/host/pmu.h"

#include <regex.h>
#include <strings.h>

struct counted_name {
	const char *name;
	struct event_range events;
};

struct planner {
	struct stat_settings *settings;
	struct recording host; /* described when a formula first asks */
	ARRAY(struct counted_name) counted;
};

/* As -e takes it. A file's own definition goes before any other. */
static const char *spell_event(struct planner *planner, const char *name)
{
	struct arena *arena = &planner->host.arena;
	const char *modifiers = strchrnul(name, ':');
	const struct event_definition *defined =
		metric_table_find_event(&planner->settings->metric_table,
					arena_copy_text(arena, name, (size_t)(modifiers - name)));

	return defined ? arena_format(arena, "%s/%s,name=%s/%s", defined->pmu, defined->terms,
				      defined->name, modifiers + (*modifiers == ':'))
		       : name;
}

static bool has_event(struct planner *planner, const char *name)
{
	struct recording recording = { 0 };
	struct event_list list = { &recording, .verb = "count" };
	struct error ignored;
	bool exists = event_list_add(&list, spell_event(planner, name), &ignored);

	event_list_free(&list);
	recording_free(&recording);
	return exists;
}

static bool is_in_sysfs(struct arena *arena, const char *path)
{
	return file_read_number(arena_format(arena, "%s/%s", sysfs_root(), path), 0) > 0;
}

static double slots_of_a_cycle(struct arena *arena)
{
	struct pmu_list pmus = { 0 };
	long slots = 0;

	pmu_find(arena, "*", &pmus);
	array_for_each (pmu, &pmus)
		slots = slots ? slots
			      : file_read_number(arena_format(arena, "%s/caps/slots", pmu->folder),
						 0);
	array_free(&pmus);
	return (double)slots;
}

/* As Intel's names for its CPUs give it: "... @ 2.10GHz". */
static double base_frequency(const struct recording *host)
{
	const char *at = host->cpu_description ? strrchr(host->cpu_description, '@') : NULL;

	return at ? strtod(at + 1, NULL) * 1e9 : 0;
}

static bool find_fact(struct planner *planner, const char *name, double *value, struct error *error)
{
	struct recording *host = &planner->host;
	const struct stat_settings *settings = planner->settings;
	bool on_cpus = target_takes_all_tasks(&settings->target, settings->command);
	bool has_smt = is_in_sysfs(&host->arena, "devices/system/cpu/smt/active");
	const struct {
		const char *name;
		double value;
		bool may_be_zero;
	} facts[] = {
		{ "target_cpu", on_cpus, true },
		{ "smt_on", has_smt, true },
		{ "core_wide", !has_smt || (on_cpus && !settings->target.cpus.count), true },
		{ "has_pmem", is_in_sysfs(&host->arena, "bus/nd/devices/region0/size"), true },
		{ "num_cpus", host->cpus_available, false },
		{ "num_cpus_online", host->cpus_online, false },
		{ "num_cores", (double)host->topology.cores.count, false },
		{ "num_dies", (double)host->topology.dies.count, false },
		{ "num_packages", (double)host->topology.sockets.count, false },
		{ "slots", slots_of_a_cycle(&host->arena), false },
		{ "system_tsc_freq", base_frequency(host), false },
	};

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (strcasecmp(facts[i].name, name) == 0 &&
		    (facts[i].value > 0 || facts[i].may_be_zero)) {
			*value = facts[i].value;
			return true;
		}
	return fail(error, "#%s is not known on this machine", name);
}

/* On x86, the pattern is for VENDOR-FAMILY-MODEL, and maybe -STEPPING, the last two in hex. */
static bool is_this_cpu(struct recording *host, const char *pattern)
{
	char *rest = arena_copy_string(&host->arena, host->cpu_id ? host->cpu_id : "");
	const char *id = strsep(&rest, ",");
	regex_t regex;

	for (const char *part; (part = strsep(&rest, ","));)
		id = arena_format(&host->arena, strchr(id, '-') ? "%s-%lX" : "%s-%lu", id,
				  strtoul(part, NULL, 10));
	if (regcomp(&regex, arena_format(&host->arena, "^(%s)(-[0-9A-F]+)?$", pattern),
		    REG_EXTENDED | REG_NOSUB) != 0)
		return false;

	bool matches = regexec(&regex, id, 0, NULL, 0) == 0;

	regfree(&regex);
	return matches;
}

static bool answer(void *context, const struct formula *question, double *value,
		   struct error *error)
{
	struct planner *planner = context;

	if (!planner->host.arch)
		host_describe(&planner->host, CLOCK_MONOTONIC);
	if (question->kind == FORMULA_FACT)
		return find_fact(planner, question->name, value, error);
	*value = question->kind == FORMULA_IS_CPU ? is_this_cpu(&planner->host, question->name)
						  : has_event(planner, question->name);
	return true;
}

static const struct counted_name *find_counted(const struct planner *planner, const char *name)
{
	array_for_each (counted, &planner->counted)
		if (strcasecmp(counted->name, name) == 0)
			return counted;
	return NULL;
}

/* The shares of the slots can only be counted in a group that `slots` leads. */
static bool add_slots_group(struct planner *planner, struct error *error)
{
	static const char *const names[] = { "slots",
					     "topdown-retiring",
					     "topdown-bad-spec",
					     "topdown-fe-bound",
					     "topdown-be-bound",
					     "topdown-heavy-ops",
					     "topdown-br-mispredict",
					     "topdown-fetch-lat",
					     "topdown-mem-bound" };
	struct event_list *list = &planner->settings->events;
	const char *pmu = has_event(planner, "cpu_core/slots/") ? "cpu_core/" : "";
	struct buffer group = { 0 };

	for (size_t i = 0; i < COUNT_OF(names) && has_event(planner, names[i]); i++) {
		buffer_format(&group, "%c%s%s%s", i ? ',' : '{', pmu, names[i], *pmu ? "/" : "");
		array_push(&planner->counted,
			   (struct counted_name){ names[i], { list->terms.count + i, 1 } });
	}
	buffer_add_text(&group, "}");

	bool added = event_list_add(list, buffer_text(&group), error);

	array_free(&group);
	return added;
}

static bool count_event(void *context, const char *name, struct event_range *events,
			struct error *error)
{
	struct planner *planner = context;
	struct event_list *list = &planner->settings->events;

	if ((text_starts_with(name, "topdown-") || text_equals(name, "slots")) &&
	    !find_counted(planner, "slots") && has_event(planner, "slots") &&
	    !add_slots_group(planner, error))
		return false;
	if (!find_counted(planner, name)) {
		if (!event_list_add(list, spell_event(planner, name), error))
			return false;
		array_push(&planner->counted,
			   (struct counted_name){ name,
						  { list->first_of_latest,
						    list->terms.count - list->first_of_latest } });
	}
	*events = find_counted(planner, name)->events;
	return true;
}

static bool choose_topdown(struct planner *planner, const struct metric_host *host,
			   struct error *error)
{
	struct stat_settings *settings = planner->settings;
	bool has_second_level = has_event(planner, "topdown-heavy-ops") || settings->metrics_folder;
	uint64_t deepest = settings->topdown_level ? settings->topdown_level
			   : has_second_level	   ? 2
						   : 1;
	char group[32];

	if (!settings->metrics_folder && !has_event(planner, "topdown-retiring") &&
	    !has_event(planner, "topdown-total-slots"))
		return fail_here(error,
				 "--topdown: the kernel has no top-down events for this CPU\n"
				 "  -M takes its own metrics, from the folder in --metrics-dir.");
	for (uint64_t level = 1; level <= deepest; level++) {
		snprintf(group, sizeof group, "TopdownL%d", (int)level);
		if (!metrics_choose(&settings->metrics, group, host, error))
			return false;
	}
	return true;
}

bool stat_metrics_add(struct stat_settings *settings, struct error *error)
{
	struct planner planner = { .settings = settings };
	const struct metric_host host = { &planner, answer, count_event };

	if (settings->transactions)
		array_push(&settings->metric_names, "transaction");
	if (!settings->metric_names.count && !settings->topdown)
		return true;
	settings->metrics.table = &settings->metric_table;
	settings->layout.metrics = &settings->metrics;

	bool added = metric_table_load(&settings->metric_table, settings->metrics_folder, error) &&
		     (!settings->topdown || choose_topdown(&planner, &host, error));

	array_for_each (list, &settings->metric_names) {
		char *rest = arena_copy_string(&planner.host.arena, *list);

		for (const char *name; added && (name = text_next_item(&rest, ","));)
			added = metrics_choose(&settings->metrics, name, &host, error);
	}
	array_free(&planner.counted);
	recording_free(&planner.host);
	return added;
}
