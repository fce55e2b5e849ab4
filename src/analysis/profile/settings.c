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

bool profile_settle_sort(struct profile_settings *settings, struct error *error)
{
	struct sort_order *sort = &settings->sort;

	for (size_t i = 0; i < sort->count; i++)
		if (sort_key_needs_branches(sort->keys[i]) && !settings->counts_branches)
			return fail(error,
				    "the sort key '%s' is for a report of branches\n"
				    "  Record with -b or -j, and report with -b.",
				    sort->keys[i]->name);
	return sort_order_settle(sort, default_sort(settings), error);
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
