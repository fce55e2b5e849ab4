#include "commands/memory/memory_record.h"

#include "base/text.h"
#include "commands/common/target_options.h"
#include "record/recorder/recorder.h"

#include <stdio.h>

/* perf's names, by enum memory_event. */
static const char *const event_names[] = { "", "ldlat-loads", "ldlat-stores", "mem-ldst" };

bool option_set_kinds_of_access(void *member, const char *value, struct error *error)
{
	char *copy = copy_string(value), *rest = copy;
	unsigned kinds = 0, kind = MEMORY_BOTH;

	for (const char *word; kind && (word = text_next_item(&rest, ",")); kinds |= kind)
		kind = text_equals(word, "load")    ? MEMORY_LOADS
		       : text_equals(word, "store") ? MEMORY_STORES
						    : 0;
	free(copy);
	*(enum memory_event *)member = (enum memory_event)kinds;
	return (kind && kinds) || fail(error, "'%s' is not load, store or load,store", value);
}

#define AT(member) offsetof(struct memory_choice, member)
#define EVENT_HELP                                                                                 \
	"ldlat-loads, ldlat-stores, mem-ldst or any other event; `list` shows which of those this CPU has"
#define LATENCY_HELP "leave out loads that take fewer cycles (default: 30)"

static const struct option_spec mem_options[] = {
	{ 'e', "event", VALUE_REQUIRED, "EVENT", option_add_text, AT(events), EVENT_HELP },
	{ 't', "type", VALUE_REQUIRED, "KINDS", option_set_kinds_of_access, AT(kinds),
	  "load, store, or load,store (default)" },
	{ 0, "ldlat", VALUE_REQUIRED, "N", option_set_count, AT(least_cycles), LATENCY_HELP },
	{ 'p', "phys-data", VALUE_NONE, NULL, option_set_flag, AT(with_physical),
	  "record physical addresses too" },
	{ 'K', "all-kernel", VALUE_NONE, NULL, option_set_flag, AT(only_kernel),
	  "sample only the kernel" },
	{ 'U', "all-user", VALUE_NONE, NULL, option_set_flag, AT(only_user),
	  "sample only user space" },
	{ 0 },
};

static const struct option_spec c2c_options[] = {
	{ 'e', "event", VALUE_REQUIRED, "EVENT", option_add_text, AT(events), EVENT_HELP },
	{ 'l', "ldlat", VALUE_REQUIRED, "N", option_set_count, AT(least_cycles), LATENCY_HELP },
	{ 'k', "all-kernel", VALUE_NONE, NULL, option_set_flag, AT(only_kernel),
	  "sample only the kernel" },
	{ 'u', "all-user", VALUE_NONE, NULL, option_set_flag, AT(only_user),
	  "sample only user space" },
	{ 0 },
};

static bool find_events(struct arena *arena, const struct memory_choice *choice,
			enum memory_event kinds, struct text_list *names, struct error *error)
{
	const size_t before = names->count;

	memory_events_find(arena, kinds, choice->least_cycles, names);
	return names->count > before ||
	       fail_here(
		       error,
		       "this CPU cannot sample %s\n  A virtual machine seldom can. `plumb mem record -e page-faults` has the first access to each page.",
		       kinds == MEMORY_BOTH    ? "loads and stores"
		       : kinds == MEMORY_LOADS ? "loads alone"
					       : "stores alone");
}

static bool choose_events(struct recorder *recorder, const struct memory_choice *choice,
			  struct text_list *names, struct error *error)
{
	struct arena *arena = &recorder->opened.arena;

	array_for_each (typed, &choice->events) {
		const size_t kinds = text_index_among(*typed, event_names, COUNT_OF(event_names));

		if (!kinds || kinds == COUNT_OF(event_names))
			array_push(names, *typed);
		else if (!find_events(arena, choice, (enum memory_event)kinds, names, error))
			return false;
	}
	if (names->count || recorder->opened.events.count ||
	    find_events(arena, choice, choice->kinds ? choice->kinds : MEMORY_BOTH, names, error))
		return true;
	if (choice->is_for_contention || choice->kinds || choice->least_cycles)
		return false;
	notify(recorder->notices,
	       "this CPU cannot sample loads and stores, so plumb records page faults: the first access to each page");
	array_push(names, "page-faults/period=1/");
	return true;
}

static bool prepare(struct recorder *recorder, void *settings, struct error *error)
{
	const struct memory_choice *choice = settings;
	struct sampling *sampling = &recorder->settings.sampling;
	struct text_list names = { 0 };
	bool is_prepared =
		(!choice->cpus || option_add_cpus(&recorder->target.cpus, choice->cpus, error)) &&
		choose_events(recorder, choice, &names, error);

	array_for_each (name, &names)
		is_prepared = is_prepared && event_list_add(&recorder->events, *name, error);
	array_free(&names);
	recorder->events.only_kernel |= choice->only_kernel;
	recorder->events.only_user |= choice->only_user;
	recorder->settings.with_data = true;
	sampling->with_cpu |= choice->is_for_contention;
	sampling->fields |= PERF_SAMPLE_WEIGHT_STRUCT |
			    (choice->with_physical ? PERF_SAMPLE_PHYS_ADDR : 0) |
			    (choice->with_page_sizes ? PERF_SAMPLE_DATA_PAGE_SIZE : 0);
	return is_prepared;
}

static int list_events(void)
{
	for (enum memory_event kinds = MEMORY_LOADS; kinds <= MEMORY_BOTH; kinds++) {
		struct arena arena = { 0 };
		struct text_list names = { 0 };

		memory_events_find(&arena, kinds, 0, &names);
		printf("%-13s: %s\n", event_names[kinds],
		       names.count ? "available" : "not available");
		array_free(&names);
		arena_free(&arena);
	}
	return EXIT_SUCCESS;
}

int memory_record(int argc, char **argv, const struct global_options *global,
		  struct memory_choice *choice)
{
	const bool is_c2c = choice->is_for_contention;
	const struct record_preset preset = {
		is_c2c ? "plumb c2c record [OPTIONS] [-- RECORD'S OPTIONS] [COMMAND [ARGUMENTS]]"
		       : "plumb mem record [OPTIONS] [-- RECORD'S OPTIONS] [COMMAND [ARGUMENTS]]",
		"Samples loads and stores, with their addresses, sources and latencies.",
		.options = is_c2c ? c2c_options : mem_options,
		.settings = choice,
		.prepare = prepare,
	};

	if (argc == 3 && (text_equals(argv[1], "-e") || text_equals(argv[1], "--event")) &&
	    text_equals(argv[2], "list"))
		return list_events();

	int status = command_record_with(argc, argv, global, &preset);

	array_free(&choice->events);
	return status;
}
