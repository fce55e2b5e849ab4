#include "profile/settings.h"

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

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key)
			return true;
	return false;
}

static const char *const key_names[SORT_KEY_COUNT] = {
	"comm",	       "pid",	    "tid",	    "tgid",	  "cpu",       "dso",
	"symbol",      "srcline",   "srcfile",	    "trace",	  "dso_from",  "dso_to",
	"symbol_from", "symbol_to", "srcline_from", "srcline_to", "addr_from", "addr_to",
	"mispredict",  "abort",	    "in_tx",	    "cycles",
};

static void add_key(struct sort_order *order, enum sort_key key)
{
	if (!sort_order_has(order, key))
		order->keys[order->count++] = key;
}

bool sort_order_parse(struct sort_order *order, const char *list, struct error *error)
{
	bool adds = *list == '+', parsed = true;
	char *copy = copy_string(list + adds), *rest = copy;
	unsigned key;

	if (!adds)
		*order = (struct sort_order){ 0 };
	for (const char *word; parsed && (word = text_next_item(&rest, ", "));) {
		/* In perf, addr is that of the data, and not short for addr_from. */
		parsed =
			(strcasecmp(word, "addr") != 0 && MATCH(word, key_names, &key)) ||
			fail(error,
			     "the sort key '%s' is unknown or not supported\n"
			     "  There are comm, pid, tid, tgid, cpu, dso, sym, srcline, srcfile and trace. For branches,\n"
			     "  also mispredict, cycles, abort, in_tx, and dso, symbol, srcline and addr with _from or _to.",
			     word);
		if (parsed)
			add_key(order, key);
	}
	free(copy);
	return parsed && (order->count || order->adds_to_default ||
			  fail(error, "there is no sort key in '%s'", list));
}

static struct sort_order default_order(const struct profile_settings *settings)
{
	if (settings->counts_branches)
		return (struct sort_order){ .keys = { SORT_COMM, SORT_DSO_FROM, SORT_SYMBOL_FROM,
						      SORT_SYMBOL_TO, SORT_CYCLES },
					    .count = 5 };
	if (settings->graph.shows_history)
		return (struct sort_order){ .keys = { SORT_SRCLINE, SORT_SYMBOL, SORT_DSO },
					    .count = 3 };
	if (settings->is_of_tracepoints)
		return (struct sort_order){ .keys = { SORT_TRACE }, .count = 1 };
	return (struct sort_order){ .keys = { SORT_COMM, SORT_DSO, SORT_SYMBOL }, .count = 3 };
}

bool sort_order_settle(struct profile_settings *settings, struct error *error)
{
	const struct sort_order chosen = settings->sort;

	if (chosen.adds_to_default)
		settings->sort = default_order(settings);
	for (size_t i = 0; i < chosen.count; i++) {
		if (chosen.keys[i] >= SORT_DSO_FROM && !settings->counts_branches)
			return fail(error,
				    "the sort key '%s' is for a report of branches\n"
				    "  Record with -b or -j, and report with -b.",
				    key_names[chosen.keys[i]]);
		add_key(&settings->sort, chosen.keys[i]);
	}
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
