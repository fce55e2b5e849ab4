#include "analysis/profile/sort_order.h"

#include "base/spelling.h"
#include "perfdata/tracing_data.h"

#include <strings.h>

/* NULL if perf has no such key either. */
static const char *instead_of(const char *name)
{
	static const char *const of_blocks[] = { "callchain_branch_abort",
						 "callchain_branch_cycles",
						 "callchain_branch_predicted", "ipc_lbr",
						 "ipc_null" };

	if (text_is_among(name, of_blocks, COUNT_OF(of_blocks)))
		return "annotate and report --total-cycles show what branch records say of cycles.";
	return text_equals(name, "simd") ? "It is from Arm's SPE, which plumb does not decode."
					 : NULL;
}

static bool refuse(const char *name, struct spelling *spelling, struct error *error)
{
	const struct sort_key *key;

	for (size_t i = 0; (key = sort_key_at(i)); i++)
		spelling_offer(spelling, key->name);
	if (instead_of(name))
		return fail(error, "the sort key '%s' is perf's, and plumb does not have it\n  %s",
			    name, instead_of(name));
	if (*spelling->nearest)
		return fail(error, "the sort key '%s' is unknown\n  Did you mean %s?", name,
			    spelling->nearest);
	return fail(error, "the sort key '%s' is unknown\n  See: plumb report --help", name);
}

static const struct sort_key *find_key(const struct sort_order *order, const char *word,
				       struct error *error)
{
	const struct sort_key *key, *shortened = NULL;

	for (size_t i = 0; (key = sort_key_at(i)) && strcasecmp(key->name, word) != 0; i++)
		if (!shortened && strncasecmp(key->name, word, strlen(word)) == 0)
			shortened = key;
	if (key || shortened)
		return key ? key : shortened;
	if (order->field_keys && !instead_of(word)) {
		struct sort_key field = sort_key_of_field(arena_copy_string(
			order->field_keys, text_printable(order->field_keys, word)));

		return arena_copy(order->field_keys, &field, sizeof field);
	}
	refuse(word, &(struct spelling){ .typed = word }, error);
	return NULL;
}

bool key_list_has(const struct key_list *list, const struct sort_key *key)
{
	for (size_t i = 0; i < list->count; i++)
		if (sort_key_is(list->keys[i], key->name))
			return true;
	return false;
}

bool key_list_add(struct key_list *list, const struct sort_key *key)
{
	if (key_list_has(list, key))
		return true;
	if (list->count < MOST_SORT_KEYS)
		list->keys[list->count++] = key;
	return key_list_has(list, key);
}

static bool add_key(struct key_list *list, const struct sort_key *key, struct error *error)
{
	return key_list_add(list, key) ||
	       fail(error, "there can be at most %d sort keys", MOST_SORT_KEYS);
}

static bool parse(const struct sort_order *order, struct key_list *keys, const char *list,
		  struct error *error)
{
	bool adds = *list == '+', parsed = true;
	char *copy = copy_string(list + adds), *rest = copy;

	if (!adds || !keys->count)
		*keys = (struct key_list){ .adds_to_default = adds };
	/* perf's braces put several keys on one level of a hierarchy. */
	for (const char *word; parsed && (word = text_next_item(&rest, ", {}"));) {
		const struct sort_key *key = find_key(order, word, error);

		parsed = key && add_key(keys, key, error);
	}
	free(copy);
	return parsed && (keys->count || adds || fail(error, "there is no sort key in '%s'", list));
}

bool sort_order_parse(struct sort_order *order, const char *list, struct error *error)
{
	return parse(order, &order->sorted_by, list, error);
}

bool sort_order_parse_fields(struct sort_order *order, const char *list, struct error *error)
{
	return parse(order, &order->fields, list, error);
}

struct sort_order sort_order_of(const char *list)
{
	struct sort_order order = { 0 };
	struct error error;

	if (!sort_order_settle(&order, list, &error))
		abort();
	return order;
}

static bool add_all(struct key_list *to, const struct key_list *from, struct error *error)
{
	for (size_t i = 0; i < from->count; i++)
		if (!add_key(to, from->keys[i], error))
			return false;
	return true;
}

/* As in perf, the share goes first unless it has been given a place, or fields replace it. */
bool sort_order_settle(struct sort_order *order, const char *default_list, struct error *error)
{
	bool has_fields = key_list_replaces_default(&order->fields), is_ranked = has_fields;
	struct key_list all = { 0 };

	if (!key_list_replaces_default(&order->sorted_by) && !has_fields &&
	    !parse(order, &all, default_list, error))
		return false;
	if (!add_all(&all, &order->sorted_by, error) || !add_all(&all, &order->fields, error))
		return false;
	order->count = 0;
	for (size_t i = 0; i < all.count; i++) {
		const struct sort_key *key = all.keys[i];

		if (key->subject != ABOUT_MEASURE)
			order->keys[order->count++] = key;
		else if (key_list_has(&order->sorted_by, key))
			is_ranked |= text_starts_with(key->name, "overhead") ||
				     text_starts_with(key->name, "latency");
	}
	order->ranking = is_ranked ? all : (struct key_list){ 0 };
	return true;
}

static bool is_field_of_any(const struct sort_key *key, const struct recording *recording,
			    struct spelling *spelling)
{
	array_for_each (event, &recording->events) {
		const struct tracepoint *format = tracing_data_format_of(recording, *event);

		if (sort_key_field_in(key, recording, *event))
			return true;
		for (size_t i = 0; format && i < format->field_count; i++)
			spelling_offer(spelling, format->fields[i].name);
	}
	return false;
}

bool sort_order_check_fields(const struct sort_order *order, const struct recording *recording,
			     struct error *error)
{
	const struct key_list *lists[] = { &order->sorted_by, &order->fields };

	for (size_t which = 0; which < COUNT_OF(lists); which++)
		for (size_t i = 0; i < lists[which]->count; i++) {
			const struct sort_key *key = lists[which]->keys[i];
			struct spelling spelling = { .typed = key->name };

			if (key->is_field && !is_field_of_any(key, recording, &spelling))
				return refuse(key->name, &spelling, error);
		}
	return true;
}

void sort_order_show_in_full(struct sort_order *order, const char *name)
{
	size_t column = sort_order_column(order, sort_key_named(name));

	if (column != SIZE_MAX)
		order->keys[column] = sort_key_named(name)->in_full;
}

size_t sort_order_column(const struct sort_order *order, const struct sort_key *key)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key || sort_key_is(order->keys[i], key->name))
			return i;
	return SIZE_MAX;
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
