#include "perfdata/count_table.h"

#include <string.h>

struct count *count_table_add_row(struct count_table *table, const struct count_owner *owner)
{
	array_push(&table->owners, *owner);
	return memset(array_extend(&table->counts, table->event_count), 0,
		      table->event_count * sizeof(struct count));
}

void count_table_copy(struct count_table *copy, const struct count_table *table)
{
	copy->event_count = table->event_count;
	copy->owners.count = copy->counts.count = 0;
	for (size_t row = 0; row < table->owners.count; row++)
		memcpy(count_table_add_row(copy, &table->owners.items[row]),
		       count_table_row(table, row), table->event_count * sizeof(struct count));
}

/* The kernel's times for a cgroup can step back. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static void subtract(struct count_table *table, const struct count_table *earlier)
{
	for (size_t i = 0; i < earlier->counts.count; i++) {
		struct count *count = &table->counts.items[i];
		const struct count *before = &earlier->counts.items[i];

		count->value = growth(count->value, before->value);
		count->enabled = growth(count->enabled, before->enabled);
		count->running = growth(count->running, before->running);
	}
}

void count_table_advance(struct count_table *since, struct count_table *earlier,
			 const struct count_table *now)
{
	count_table_copy(since, now);
	subtract(since, earlier);
	count_table_copy(earlier, now);
}

void count_table_add(struct count_table *sum, const struct count_table *table, const bool *is_on)
{
	sum->event_count = table->event_count;
	for (size_t row = 0; row < table->owners.count; row++) {
		if (row == sum->owners.count)
			count_table_add_row(sum, &table->owners.items[row]);
		sum->owners.items[row] = table->owners.items[row];
	}
	for (size_t i = 0; i < table->counts.count; i++) {
		struct count *count = &sum->counts.items[i];
		const struct count *more = &table->counts.items[i];

		count->state = more->state;
		if (is_on && !is_on[i % table->event_count])
			continue;
		count->value += more->value;
		count->enabled += more->enabled;
		count->running += more->running;
	}
}

double count_scaled(const struct count *count)
{
	if (!count->running || count->running >= count->enabled)
		return (double)count->value;
	return (double)count->value * (double)count->enabled / (double)count->running;
}

void count_table_free(struct count_table *table)
{
	array_free(&table->owners);
	array_free(&table->counts);
}
