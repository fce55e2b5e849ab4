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

bool sort_order_parse(struct sort_order *order, const char *list, struct error *error)
{
	static const char *const names[] = { "comm", "pid",    "tid",	  "tgid",   "cpu",
					     "dso",  "symbol", "srcline", "srcfile" };
	bool adds = *list == '+', parsed = true;
	char *copy = copy_string(list + adds), *rest = copy;
	unsigned key;

	if (!adds)
		order->count = 0;
	for (const char *word; parsed && (word = text_next_item(&rest, ", "));) {
		parsed =
			MATCH(word, names, &key) ||
			fail(error,
			     "the sort key '%s' is unknown or not supported\n"
			     "  There are comm, pid, tid, tgid, cpu, dso, sym, srcline and srcfile.",
			     word);
		if (parsed && !sort_order_has(order, key))
			order->keys[order->count++] = key;
	}
	free(copy);
	return parsed && (order->count || fail(error, "there is no sort key in '%s'", list));
}

static bool parse_graph_word(struct graph_settings *graph, const char *word, bool *has_threshold)
{
	static const char *const styles[] = { "graph", "fractal", "flat", "folded", "none" };
	static const char *const orders[] = { "caller", "callee" };
	static const char *const keys[] = { "function", "address", "srcline" };
	static const char *const values[] = { "percent", "period", "count" };
	unsigned index;

	if (MATCH(word, styles, &index))
		graph->style = index;
	else if (MATCH(word, orders, &index))
		graph->order = ORDER_CALLER + index;
	else if (MATCH(word, keys, &index))
		graph->key = index;
	else if (MATCH(word, values, &index))
		graph->value = index;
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
			     "  caller|callee, function|address|srcline and percent|period|count.",
			     word);
	free(copy);
	return parsed;
}
