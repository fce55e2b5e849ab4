/* A recording as whole stacks with their weights, for the views that are not tables of rows. */
#pragma once

#include "analysis/profile/stack_mapper.h"
#include "base/groups.h"

struct stack_table {
	struct session *session;
	struct tally tally; /* by thread and location; all locations have their names */
	ARRAY(uint32_t) shown; /* the entries that pass the filter */
};

struct stack_table_settings {
	bool keeps_timeline;
	const char *event; /* the name of the only one that is wanted, or NULL */
	struct diagnosis *diagnosis; /* or NULL */
	struct progress *progress;
};

/* Reads the session to its end. Free the table even if it fails. */
bool stack_table_read(struct stack_table *table, struct session *session,
		      const struct stack_table_settings *settings, struct error *error);

static inline const struct sample_context *stack_table_context(const struct stack_table *table,
							       uint32_t entry)
{
	return tally_context(&table->tally, table->tally.entries.items[entry].context);
}

/* The entries that are shown, by a number that each of the tally's contexts has. */
struct groups stack_table_group(const struct stack_table *table, const uint32_t *key_by_context,
				size_t key_count);

/* Leaves only the first event that has samples, and tells of any others. */
void stack_table_keep_one_event(struct stack_table *table);

/* Whether the session should, for that choice of event. Else a format that holds one event would
 * lack all that ran on the other cores. */
static inline bool stack_table_merges_kinds(const char *event)
{
	return !event || !strchr(event, '/');
}

void stack_table_free(struct stack_table *table);
