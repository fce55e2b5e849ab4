#include "analysis/flame/stack_table.h"

#include "base/text.h"

static bool check_event(const struct session *session, const char *name, struct error *error)
{
	for (uint32_t i = 0; name && i < session->recording->events.count; i++)
		if (text_equals(session_event_name(session, i), name))
			return true;
	return !name ||
	       fail(error,
		    "--event: the recording has no '%s'\n  `plumb evlist` shows those it has.",
		    name);
}

bool stack_table_read(struct stack_table *table, struct session *session,
		      const struct stack_table_settings *settings, struct error *error)
{
	const struct profile_settings needs = { .children = true,
						.keeps_threads = true,
						.counts_ticks = true,
						.keeps_timeline = settings->keeps_timeline,
						.diagnosis = settings->diagnosis };
	struct frame_ref frame;

	*table = (struct stack_table){ .session = session };
	if (!check_event(session, settings->event, error) ||
	    !tally_samples(&table->tally, session, &needs, error))
		return false;
	session_symbolize(session, settings->progress);
	progress_begin(settings->progress, "Adding up", 0);
	for (uint32_t entry = 0; entry < table->tally.entries.count; entry++) {
		const char *event =
			session_event_name(session, stack_table_context(table, entry)->event);

		if ((!settings->event || text_equals(event, settings->event)) &&
		    filter_first_frame(&session->filter, session->locations,
				       table->tally.entries.items[entry].leaf, &frame))
			array_push(&table->shown, entry);
	}
	return true;
}

struct groups stack_table_group(const struct stack_table *table, const uint32_t *key_by_context,
				size_t key_count)
{
	uint32_t *keys = allocate_zeroed(table->tally.entries.count, sizeof *keys);

	memset(keys, 0xff, table->tally.entries.count * sizeof *keys);
	array_for_each (entry, &table->shown)
		keys[*entry] = key_by_context[table->tally.entries.items[*entry].context];

	struct groups groups = groups_of(keys, table->tally.entries.count, key_count);

	free(keys);
	return groups;
}

void stack_table_keep_one_event(struct stack_table *table)
{
	uint32_t first = UINT32_MAX;
	size_t kept = 0;

	array_for_each (entry, &table->shown)
		if (stack_table_context(table, *entry)->event < first)
			first = stack_table_context(table, *entry)->event;
	array_for_each (entry, &table->shown)
		if (stack_table_context(table, *entry)->event == first)
			table->shown.items[kept++] = *entry;
	if (kept < table->shown.count)
		notify(table->session->notices,
		       "this format holds one event, so it has only '%s'\n  Choose another with --event.",
		       session_event_name(table->session, first));
	table->shown.count = kept;
}

void stack_table_free(struct stack_table *table)
{
	tally_free(&table->tally);
	array_free(&table->shown);
}
