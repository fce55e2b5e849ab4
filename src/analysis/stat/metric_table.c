#include "analysis/stat/metric_table.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <strings.h>

#define CLOCK "(cpu\\-clock if #target_cpu else task\\-clock)"
#define RATE(name, event, unit, what)                                                              \
	{                                                                                          \
		name, event " * 1e9 / " CLOCK, unit, "Default",                                    \
			what " for each second of CPU time"                                        \
	}
#define MISS_RATE(name, cache, what)                                                               \
	{                                                                                          \
		name, cache "\\-load\\-misses / " cache "\\-loads", "100%", "Cache",               \
			"loads that miss " what                                                    \
	}

/* Since Ice Lake the kernel gives each share of the slots. Before, it gave what they follow from.
 */
#define SLOTS                                                                                      \
	"(topdown\\-retiring + topdown\\-bad\\-spec + topdown\\-fe\\-bound + topdown\\-be\\-bound)"
#define FIRST_LEVEL(name, event, older, what)                                                      \
	{                                                                                          \
		"tma_" name,                                                                       \
			"topdown\\-" event " / " SLOTS                                             \
			" if has_event(topdown\\-retiring) else " older,                           \
			"100%", "TopdownL1", "slots " what                                         \
	}
#define OF_OLD_SLOTS(events) "(" events ") / topdown\\-total\\-slots"
#define SECOND_LEVEL(name, event, rest, parent, what, rest_is)                                     \
	{ "tma_" name, "topdown\\-" event " / " SLOTS, "100%", "TopdownL2", "slots " what },       \
	{                                                                                          \
		"tma_" rest, "max(0, tma_" parent " - tma_" name ")", "100%", "TopdownL2",         \
			"slots " rest_is                                                           \
	}

static const struct metric_definition own_metrics[] = {
	{ "CPUs_utilized", CLOCK " / (duration_time * 1e9)", "1CPUs", "Default",
	  "CPUs that were busy" },
	RATE("cs_per_second", "context\\-switches", "1cs/sec", "context switches"),
	RATE("migrations_per_second", "cpu\\-migrations", "1migrations/sec",
	     "moves to another CPU"),
	RATE("page_faults_per_second", "page\\-faults", "1faults/sec", "page faults"),
	RATE("cycles_frequency", "cycles", "1e-9GHz", "cycles"),
	RATE("branch_frequency", "branches", "1e-6M/sec", "branches"),
	{ "insn_per_cycle", "instructions / cycles", "1instructions", "Default",
	  "instructions for each cycle" },
	{ "branch_miss_rate", "branch\\-misses / branches", "100%", "Default",
	  "branches that were mispredicted" },
	MISS_RATE("l1d_miss_rate", "L1\\-dcache", "the first data cache"),
	MISS_RATE("l1i_miss_rate", "L1\\-icache", "the instruction cache"),
	MISS_RATE("llc_miss_rate", "LLC", "the last cache"),
	MISS_RATE("dtlb_miss_rate", "dTLB", "the data TLB"),
	MISS_RATE("itlb_miss_rate", "iTLB", "the instruction TLB"),
	FIRST_LEVEL("retiring", "retiring", OF_OLD_SLOTS("topdown\\-slots\\-retired"),
		    "that did useful work"),
	FIRST_LEVEL(
		"bad_speculation", "bad\\-spec",
		OF_OLD_SLOTS(
			"topdown\\-slots\\-issued - topdown\\-slots\\-retired + topdown\\-recovery\\-bubbles"),
		"whose work was thrown away"),
	FIRST_LEVEL("frontend_bound", "fe\\-bound", OF_OLD_SLOTS("topdown\\-fetch\\-bubbles"),
		    "that had no instruction to start"),
	FIRST_LEVEL("backend_bound", "be\\-bound",
		    "1 - tma_retiring - tma_bad_speculation - tma_frontend_bound",
		    "that waited for memory or a unit"),
	SECOND_LEVEL("heavy_operations", "heavy\\-ops", "light_operations", "retiring",
		     "of instructions with several steps", "of instructions with one"),
	SECOND_LEVEL("branch_mispredicts", "br\\-mispredict", "machine_clears", "bad_speculation",
		     "lost to mispredicted branches", "lost to other restarts"),
	SECOND_LEVEL("fetch_latency", "fetch\\-lat", "fetch_bandwidth", "frontend_bound",
		     "in which no instruction came", "in which too few came"),
	SECOND_LEVEL("memory_bound", "mem\\-bound", "core_bound", "backend_bound",
		     "that waited for memory", "that waited for a unit"),
};

#ifdef HAVE_JANSSON
#include <jansson.h>

static const char *text_of(struct metric_table *table, const json_t *entry, const char *key)
{
	const char *text = json_string_value(json_object_get(entry, key));

	return text ? text_printable(&table->arena, arena_copy_string(&table->arena, text)) : "";
}

/* The files give the events of fixed counters codes that no counter takes. */
static const char *fixed_terms(const char *name)
{
	if (strcasecmp(name, "INST_RETIRED.ANY") == 0)
		return "event=0xc0";
	if (strcasecmp(name, "CPU_CLK_UNHALTED.THREAD_ANY") == 0)
		return "event=0x3c,any=1";
	return strcasecmp(name, "CPU_CLK_UNHALTED.THREAD") == 0 ||
			       strcasecmp(name, "CPU_CLK_UNHALTED.CORE") == 0
		       ? "event=0x3c"
		       : NULL;
}

static const char *term_of_register(const char *index)
{
	enum { LOAD_LATENCY = 0x3f6, FRONTEND = 0x3f7 };
	unsigned long number = strtoul(index, NULL, 0);

	return number == LOAD_LATENCY ? "ldlat" : number == FRONTEND ? "frontend" : "offcore_rsp";
}

/* Of several codes, the first will do. */
static void add_term(struct buffer *terms, const char *name, const char *value)
{
	if (strtoull(value, NULL, 0))
		buffer_format(terms, "%s%s=%#llx", terms->count ? "," : "", name,
			      strtoull(value, NULL, 0));
}

static void add_event(struct metric_table *table, const json_t *entry, const char *name)
{
	static const char *const keys[][2] = { { "EventCode", "event" },   { "UMask", "umask" },
					       { "CounterMask", "cmask" }, { "Invert", "inv" },
					       { "EdgeDetect", "edge" },   { "AnyThread", "any" } };
	const char *unit = text_of(table, entry, "Unit");
	struct buffer terms = { 0 };

	if (*unit && !text_starts_with(unit, "cpu"))
		return;
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		add_term(&terms, keys[i][1], text_of(table, entry, keys[i][0]));
	add_term(&terms, term_of_register(text_of(table, entry, "MSRIndex")),
		 text_of(table, entry, "MSRValue"));
	if (terms.count)
		array_push(&table->events,
			   (struct event_definition){
				   name, *unit ? unit : "cpu",
				   fixed_terms(name) ? fixed_terms(name)
						     : arena_copy_string(&table->arena,
									 buffer_text(&terms)) });
	array_free(&terms);
}

static void add_entry(struct metric_table *table, const json_t *entry)
{
	const char *formula = json_string_value(json_object_get(entry, "MetricExpr"));
	const char *metric = text_of(table, entry, "MetricName"),
		   *event = text_of(table, entry, "EventName");

	if (*metric && formula)
		array_push(&table->metrics,
			   (struct metric_definition){ metric, text_of(table, entry, "MetricExpr"),
						       text_of(table, entry, "ScaleUnit"),
						       text_of(table, entry, "MetricGroup"),
						       text_of(table, entry, "BriefDescription") });
	else if (*event)
		add_event(table, entry, event);
}

/* A file that is no list, such as that of the groups' descriptions, has none. */
static bool add_file(struct metric_table *table, const char *path, struct error *error)
{
	struct buffer text = { 0 };
	json_error_t cause;

	if (!file_read(path, &text))
		return fail(error, "cannot read %s: %s", path, file_open_failure());

	json_t *list = json_loads(text_after_bom((char *)text.items), 0, &cause);

	for (size_t i = 0; i < json_array_size(list); i++)
		add_entry(table, json_array_get(list, i));
	array_free(&text);
	json_decref(list);
	return list ||
	       fail(error, "%s, line %d, is not JSON in UTF-8: %s", path, cause.line, cause.text);
}
#else
static bool add_file(struct metric_table *table, const char *path, struct error *error)
{
	(void)table;
	return fail(error, "cannot read %s: this plumb was built without JSON", path);
}
#endif

static int is_json(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return dot && *entry->d_name != '.' && strcasecmp(dot, ".json") == 0;
}

bool metric_table_load(struct metric_table *table, const char *folder, struct error *error)
{
	struct dirent **names = NULL;
	int count = folder ? scandir(folder, &names, is_json, alphasort) : 0;
	bool loaded =
		count >= 0 || fail(error, "cannot read the folder %s: %s", folder, strerror(errno));

	for (int i = 0; i < count; i++) {
		loaded = loaded &&
			 add_file(table,
				  arena_format(&table->arena, "%s/%s", folder, names[i]->d_name),
				  error);
		free(names[i]);
	}
	free(names);
	if (loaded && folder && !table->metrics.count)
		return fail(
			error,
			"no .json file in %s has a metric\n  Name the folder of one model of CPU.",
			folder);
	for (size_t i = 0; i < COUNT_OF(own_metrics); i++)
		if (!metric_table_find(table, own_metrics[i].name))
			array_push(&table->metrics, own_metrics[i]);
	return loaded;
}

const struct metric_definition *metric_table_find(const struct metric_table *table,
						  const char *name)
{
	array_for_each (metric, &table->metrics)
		if (strcasecmp(metric->name, name) == 0)
			return metric;
	return NULL;
}

const struct event_definition *metric_table_find_event(const struct metric_table *table,
						       const char *name)
{
	array_for_each (event, &table->events)
		if (strcasecmp(event->name, name) == 0)
			return event;
	return NULL;
}

bool metric_is_in_group(const struct metric_definition *metric, const char *group)
{
	char *copy = copy_string(metric->groups), *rest = copy;
	bool found = false;

	for (const char *name; !found && (name = text_next_item(&rest, ";"));)
		found = strcasecmp(name, group) == 0;
	free(copy);
	return found;
}

void metric_table_free(struct metric_table *table)
{
	array_free(&table->metrics);
	array_free(&table->events);
	arena_free(&table->arena);
}
