#include "analysis/profile/sort_order.h"

#include <strings.h>

static bool is_short_for(const char *word, const struct sort_key *key)
{
	size_t length = strlen(word);

	return strncasecmp(key->name, word, length) == 0 &&
	       (!key->needs_suffix || length > strcspn(key->name, "_"));
}

static const struct sort_key *find_key(const char *word, struct error *error)
{
	struct buffer names = { 0 };
	const struct sort_key *key;

	for (size_t i = 0; (key = sort_key_at(i)) && !is_short_for(word, key); i++)
		buffer_format(&names, "%s%s", i ? ", " : "", key->name);
	if (!key)
		error_set(error, "the sort key '%s' is unknown or not supported\n  There are %s.",
			  word, buffer_text(&names));
	array_free(&names);
	return key;
}

static bool add_key(struct sort_order *order, const struct sort_key *key, struct error *error)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key)
			return true;
	if (order->count == MOST_SORT_KEYS)
		return fail(error, "there can be at most %d sort keys", MOST_SORT_KEYS);
	order->keys[order->count++] = key;
	return true;
}

bool sort_order_parse(struct sort_order *order, const char *list, struct error *error)
{
	bool adds = *list == '+', parsed = true;
	char *copy = copy_string(list + adds), *rest = copy;

	if (!adds)
		*order = (struct sort_order){ 0 };
	for (const char *word; parsed && (word = text_next_item(&rest, ", "));) {
		const struct sort_key *key = find_key(word, error);

		parsed = key && add_key(order, key, error);
	}
	free(copy);
	return parsed && (order->count || order->adds_to_default ||
			  fail(error, "there is no sort key in '%s'", list));
}

struct sort_order sort_order_of(const char *list)
{
	struct sort_order order = { 0 };
	struct error error;

	if (!sort_order_parse(&order, list, &error))
		abort();
	return order;
}

bool sort_order_settle(struct sort_order *order, const char *default_list, struct error *error)
{
	const struct sort_order chosen = *order;

	if (chosen.adds_to_default)
		*order = sort_order_of(default_list);
	for (size_t i = 0; i < chosen.count; i++)
		if (!add_key(order, chosen.keys[i], error))
			return false;
	return true;
}

bool sort_order_needs_lines(const struct sort_order *order)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i]->needs_lines)
			return true;
	return false;
}

uint64_t sort_order_needs(const struct sort_order *order)
{
	uint64_t needs = 0;

	for (size_t i = 0; i < order->count; i++)
		needs |= order->keys[i]->needs;
	return needs;
}

bool sort_key_help(size_t index, const char **name, const char **help)
{
	const struct sort_key *key = sort_key_at(index);

	if (key) {
		*name = key->name;
		*help = key->help;
	}
	return key;
}
