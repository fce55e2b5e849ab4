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

struct packed_frame {
	uint32_t node;
	uint32_t size; /* of its id and those of its callers */
};

/* The ids of the latest stack, as varints. The next has most of them in common, so they are kept
 * backwards from the root, where its own can be added. */
struct packed_stack {
	ARRAY(struct packed_frame) frames; /* from the root */
	struct stack_room pending;
	uint8_t *bytes;
	size_t capacity;
};

static size_t packed_size(const struct packed_stack *stack)
{
	return stack->frames.count ? array_last(&stack->frames)->size : 0;
}

static void pack_frame(struct packed_stack *stack, uint32_t node, uint64_t id)
{
	const size_t before = packed_size(stack);
	uint8_t varint[10];
	size_t length = 0;

	for (; id >= 0x80; id >>= 7)
		varint[length++] = (uint8_t)(id | 0x80);
	varint[length++] = (uint8_t)id;
	if (before + length > stack->capacity) {
		size_t old = stack->capacity;

		stack->capacity = 2 * (before + length);
		stack->bytes = reallocate(stack->bytes, stack->capacity, 1);
		memmove(stack->bytes + stack->capacity - before, stack->bytes + old - before,
			before);
	}
	memcpy(stack->bytes + stack->capacity - before - length, varint, length);
	array_push(&stack->frames, (struct packed_frame){ node, (uint32_t)(before + length) });
}

static struct cursor pack_stack(struct packed_stack *stack, struct pprof_builder *builder,
				const struct tally *tally, const struct tally_entry *entry)
{
	const struct prefix_node *nodes = tally->stacks.nodes.items;

	/* A node comes after its parent, so of two that differ, the later is not in both stacks. */
	for (uint32_t node = entry->stack;;) {
		uint32_t kept = stack->frames.count ? array_last(&stack->frames)->node : NO_PARENT;

		if (node == kept)
			break;
		if (node + 1 < kept + 1) {
			stack->frames.count--;
		} else {
			array_push(&stack->pending, node);
			node = nodes[node].parent;
		}
	}
	while (stack->pending.count) {
		uint32_t node = stack->pending.items[--stack->pending.count];

		pack_frame(stack, node, pprof_builder_location(builder, nodes[node].frame));
	}
	if (entry->stack == NO_PARENT)
		pack_frame(stack, NO_PARENT - 1, pprof_builder_location(builder, entry->leaf));
	return cursor_over(stack->bytes + stack->capacity - packed_size(stack), packed_size(stack),
			   false);
}

void export_pprof(struct relay *out, struct stack_table *table)
{
	const struct recording *recording = table->session->recording;
	struct pprof_builder *builder =
		pprof_builder_new(table->session->locations, UNNAMED_WITHOUT_LINES);
	int64_t *values = allocate_zeroed(recording->events.count + 1, sizeof *values);
	struct map column_by_event = { 0 };
	struct packed_stack stack = { 0 };

	add_sample_types(builder, table, &column_by_event);
	add_program(builder, table->session->catalog);
	array_for_each (index, &table->shown) {
		const struct tally_entry *entry = &table->tally.entries.items[*index];
		const struct sample_context *context = stack_table_context(table, *index);
		const struct pprof_label labels[] = { { "thread", .text = context->comm },
						      { "pid", .number = context->thread->pid },
						      { "tid", .number = context->thread->tid } };
		uint32_t column = map_get(&column_by_event, context->event, 0);

		values[0] = (int64_t)entry->weight.samples;
		values[column] = (int64_t)entry->weight.period;
		pprof_builder_pass_sample(builder, &out->filling,
					  pack_stack(&stack, builder, &table->tally, entry), values,
					  labels, COUNT_OF(labels));
		values[column] = 0;
		relay_pass(out);
	}
	pprof_builder_finish(builder, 0, recording->last_sample_time - recording->first_sample_time,
			     &out->filling);
	map_free(&column_by_event);
	array_free(&stack.frames);
	array_free(&stack.pending);
	free(stack.bytes);
	free(values);
}
#else
bool export_pprof_is_available(struct error *error)
{
	return fail(
		error,
		"this plumb was built without pprof's format; libprotobuf-c-dev and protobuf-c-compiler enable it");
}

void export_pprof(struct relay *out, struct stack_table *table)
{
	(void)out;
	(void)table;
	abort();
}
#endif
