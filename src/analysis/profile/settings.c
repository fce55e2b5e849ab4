#include "analysis/profile/settings.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

/* Sets `index` to the first of `names` that `word` is short for. */
static bool match(const char *word, const char *const *names, size_t count, unsigned *index)
{
	for (*index = 0; *index < count; ++*index)
		if (strncasecmp(names[*index], word, strlen(word)) == 0)
			return true;
	return false;
}

#define MATCH(word, names, index) match(word, names, COUNT_OF(names), index)

static const char *default_sort(const struct profile_settings *settings)
{
	if (settings->counts_branches)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (settings->graph.shows_history)
		return "srcline,symbol,dso";
	return settings->is_of_tracepoints ? "trace" : "comm,dso,symbol";
}

static void add_share(struct profile_settings *settings, const char *own, const char *with_children)
{
	if (settings->children)
		key_list_add(&settings->measures, sort_key_named(with_children));
	key_list_add(&settings->measures, sort_key_named(own));
}

static void choose_measures(struct profile_settings *settings, struct measure_choice choice)
{
	const struct sort_order *sort = &settings->sort;
	const struct key_list *lists[] = { &sort->fields, &sort->sorted_by };
	bool names_latency = key_list_has(&sort->sorted_by, sort_key_named("latency"));
	bool names_overhead = key_list_has(&sort->sorted_by, sort_key_named("overhead"));
	bool has_latency =
		names_latency || choice.latency_first || (choice.latency && !names_overhead);
	bool is_first = choice.latency_first || (names_latency && !names_overhead);
	const char *more[] = { choice.modes ? "overhead_sys" : NULL,
			       choice.modes ? "overhead_us" : NULL,
			       choice.samples ? "sample" : NULL, choice.period ? "period" : NULL };

	settings->measures.count = 0;
	if (is_first)
		add_share(settings, "latency", "latency_children");
	if (!names_latency || names_overhead)
		add_share(settings, "overhead", "overhead_children");
	if (has_latency)
		add_share(settings, "latency", "latency_children");
	if (key_list_replaces_default(&sort->fields))
		settings->measures.count = 0;
	for (size_t i = 0; i < COUNT_OF(more); i++)
		if (more[i])
			key_list_add(&settings->measures, sort_key_named(more[i]));
	for (size_t which = 0; which < COUNT_OF(lists); which++)
		for (size_t i = 0; i < lists[which]->count; i++)
			if (lists[which]->keys[i]->subject == ABOUT_MEASURE)
				key_list_add(&settings->measures, lists[which]->keys[i]);
	for (size_t i = 0; i < settings->measures.count; i++)
		settings->has_extra_sums |= settings->measures.keys[i]->measure >= MEASURE_LATENCY;
}

bool profile_settle_sort(struct profile_settings *settings, const char *default_list,
			 struct measure_choice choice, struct error *error)
{
	struct sort_order *sort = &settings->sort;
	const struct sort_key *parent = sort_key_named("parent");

	if (settings->parent && !settings->needs_parent && !key_list_has(&sort->fields, parent) &&
	    !key_list_replaces_default(&sort->fields)) {
		sort->fields.adds_to_default = true;
		key_list_add(&sort->fields, parent);
	}
	if (!sort_order_settle(sort, default_list ? default_list : default_sort(settings), error))
		return false;
	for (size_t i = 0; i < sort->count; i++)
		if (sort_key_needs_branches(sort->keys[i]) && !settings->counts_branches)
			return fail(error,
				    "the sort key '%s' is for a report of branches\n"
				    "  Record with -b or -j, and report with -b.",
				    sort->keys[i]->name);
	if (choice.latency_first && !sort->ranking.count)
		key_list_add(&sort->ranking, sort_key_named("latency"));
	if (settings->shows_nanoseconds)
		sort_order_show_in_full(sort, "time");
	if (settings->shows_full_paths) {
		sort_order_show_in_full(sort, "srcline");
		sort_order_show_in_full(sort, "srcfile");
	}
	choose_measures(settings, choice);
	return true;
}

static bool parse_graph_word(struct graph_settings *graph, const char *word, bool *has_threshold)
{
	static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none" };
	static const char *const orders[] = { "caller", "callee" };
	static const char *const keys[] = { "function", "address", "srcline" };
	static const char *const values[] = { "percent", "period", "count" };
	static const char *const histories[] = { "branch" };
	unsigned index;

	if (MATCH(word, styles, &index))
		graph->style = index;
	else if (MATCH(word, orders, &index))
		graph->order = ORDER_CALLER + index;
	else if (MATCH(word, keys, &index))
		graph->key = index;
	else if (MATCH(word, values, &index))
		graph->value = index;
	else if (MATCH(word, histories, &index))
		graph->shows_history = true;
	else if (*has_threshold)
		return text_to_u64(word, &graph->print_limit);
	else
		return *has_threshold = text_to_percent(word, &graph->threshold);
	return true;
}

bool graph_settings_parse(struct graph_settings *graph, const char *list, struct error *error)
{
	char *copy = copy_string(list), *rest = copy;
	bool parsed = true, has_threshold = false;

	for (const char *word; parsed && (word = text_next_item(&rest, ","));)
		parsed =
			parse_graph_word(graph, word, &has_threshold) ||
			fail(error,
			     "the call graph setting '%s' is unknown or not supported\n"
			     "  There are graph|fractal|flat|folded|none, a threshold in percent, a print limit,\n"
			     "  caller|callee, function|address|srcline, percent|period|count and branch.",
			     word);
	free(copy);
	return parsed;
}
