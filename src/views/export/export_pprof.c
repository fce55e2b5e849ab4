#include "views/export/export.h"

#ifdef HAVE_PROTOBUF
#include "views/export/pprof_builder.h"

/* After the count of samples, there is a type for each event that has any. */
static void add_sample_types(struct pprof_builder *builder, const struct stack_table *table,
			     struct map *column_by_event)
{
	const struct session *session = table->session;
	uint32_t columns = 1;

	pprof_builder_add_type(builder, "samples", "count");
	array_for_each (entry, &table->shown)
		*map_slot(column_by_event, stack_table_context(table, *entry)->event, 0) = 0;
	array_for_each (event, &session->recording->events) {
		if (map_get(column_by_event, (*event)->index, 0) == MAP_ABSENT)
			continue;
		*map_slot(column_by_event, (*event)->index, 0) = columns++;
		pprof_builder_add_type(builder, session_event_name(session, (*event)->index),
				       event_counts_nanoseconds(*event) ? "nanoseconds"
				       : event_is_of_heap(*event)	? "bytes"
									: "count");
	}
}

static void add_program(struct pprof_builder *builder, const struct catalog *catalog)
{
	array_for_each (binary, &catalog->binaries)
		if ((*binary)->kind == BINARY_FILE) {
			pprof_builder_add_binary(builder, *binary);
			return;
		}
}

bool export_pprof_is_available(struct error *error)
{
	(void)error;
	return true;
}

void export_pprof(struct buffer *out, struct stack_table *table)
{
	const struct recording *recording = table->session->recording;
	struct pprof_builder *builder = pprof_builder_new(table->session->locations);
	struct map column_by_event = { 0 };

	add_sample_types(builder, table, &column_by_event);
	add_program(builder, table->session->catalog);
	array_for_each (entry, &table->shown) {
		const struct sample_context *context = stack_table_context(table, *entry);
		const struct pprof_label labels[] = { { "thread", .text = context->comm },
						      { "pid", .number = context->thread->pid },
						      { "tid", .number = context->thread->tid } };
		struct weight weight = table->tally.entries.items[*entry].weight;
		uint64_t *values = (uint64_t *)pprof_builder_sample(
			builder, stack_table_locations(table, *entry), labels, COUNT_OF(labels));

		values[0] += weight.samples;
		values[map_get(&column_by_event, context->event, 0)] += weight.period;
	}
	pprof_builder_finish(builder, 0, recording->last_sample_time - recording->first_sample_time,
			     out);
	map_free(&column_by_event);
}
#else
bool export_pprof_is_available(struct error *error)
{
	return fail(
		error,
		"this plumb was built without pprof's format; libprotobuf-c-dev and protobuf-c-compiler enable it");
}

void export_pprof(struct buffer *out, struct stack_table *table)
{
	(void)out;
	(void)table;
	abort();
}
#endif
