/* A line for each stack: the command, the frames from the root, and a count. */
#include "analysis/profile/frame_names.h"
#include "views/export/export.h"
#include "views/text/folded.h"

struct folder {
	struct stack_table *table;
	struct interner names;
	struct map name_by_function;
	struct buffer text;
	struct prefix_tree tree; /* of names */
	uint32_t *node_by_entry;
};

struct folded_node {
	uint64_t count;
	uint32_t length; /* of its line, without the count */
	bool has_line;
};

static uint32_t number_name(struct folder *folder, const char *name)
{
	folder->text.count = 0;
	folded_add_name(&folder->text, name);
	return intern(&folder->names, folder->text.items, folder->text.count);
}

static uint32_t number_frame(void *context, struct frame_ref frame)
{
	struct folder *folder = context;
	const struct locations *locations = folder->table->session->locations;
	uint32_t *name = map_slot_of_function(&folder->name_by_function, locations, frame);
	struct arena arena = { 0 };

	if (*name == MAP_ABSENT)
		*name = number_name(folder,
				    name_frame(locations, frame, &arena).function_or_binary);
	arena_free(&arena);
	return *name;
}

static void merge_stacks(struct folder *folder)
{
	const struct tally *tally = &folder->table->tally;
	uint32_t *comms = allocate_zeroed(tally->contexts.values.count, sizeof *comms);
	struct stack_mapper mapper = { tally, folder->table->session, &folder->tree, number_frame,
				       .context = folder };

	for (uint32_t id = 0; id < tally->contexts.values.count; id++)
		comms[id] = number_name(folder, tally_context(tally, id)->comm);

	const size_t comm_count = folder->names.values.count;
	struct groups by_comm = stack_table_group(folder->table, comms, comm_count);

	for (uint32_t comm = 0; comm < comm_count; comm++) {
		struct members entries = groups_at(&by_comm, comm);

		stack_mapper_add_root(&mapper, comm);
		for (uint32_t i = 0; i < entries.count; i++)
			folder->node_by_entry[entries.items[i]] = stack_mapper_map_entry(
				&mapper, &tally->entries.items[entries.items[i]]);
	}
	stack_mapper_free(&mapper);
	groups_free(&by_comm);
	free(comms);
}

/* Also puts the tree in the order of its names. */
static struct folded_node *count_stacks(struct folder *folder, bool counts_periods)
{
	const struct stack_table *table = folder->table;
	uint32_t *ranks = interner_ranks(&folder->names);
	uint32_t *places = prefix_tree_sort(&folder->tree, ranks, folder->names.values.count);
	struct folded_node *nodes = allocate_zeroed(folder->tree.nodes.count, sizeof *nodes);

	array_for_each (entry, &table->shown) {
		struct folded_node *node = &nodes[places[folder->node_by_entry[*entry]]];
		struct weight weight = table->tally.entries.items[*entry].weight;
		/* The number of a heap's samples says nothing, as its interval changes. */
		bool is_of_heap =
			event_is_of_heap(table->session->recording->events
						 .items[stack_table_context(table, *entry)->event]);

		node->count += counts_periods || is_of_heap ? weight.period : weight.samples;
		node->has_line |= weight.period || weight.samples;
	}
	free(places);
	free(ranks);
	return nodes;
}

void export_folded(struct relay *out, struct stack_table *table, bool counts_periods)
{
	struct folder folder = { table, .node_by_entry = allocate_zeroed(table->tally.entries.count,
									 sizeof(uint32_t)) };
	struct buffer *line = &folder.text;

	merge_stacks(&folder);

	struct folded_node *nodes = count_stacks(&folder, counts_periods);

	for (size_t i = 0; i < folder.tree.nodes.count; i++) {
		const struct prefix_node node = folder.tree.nodes.items[i];
		const struct interned *name = &folder.names.values.items[node.frame];

		line->count = node.parent == NO_PARENT ? 0 : nodes[node.parent].length;
		buffer_add(line, ";", node.parent != NO_PARENT);
		buffer_add(line, name->bytes, name->size);
		nodes[i].length = (uint32_t)line->count;
		if (!nodes[i].has_line)
			continue;
		buffer_add(&out->filling, line->items, line->count);
		buffer_add_text(&out->filling, " ");
		buffer_add_decimal(&out->filling, nodes[i].count, 0);
		buffer_add_text(&out->filling, "\n");
		relay_pass(out);
	}
	free(nodes);
	free(folder.node_by_entry);
	prefix_tree_free(&folder.tree);
	array_free(line);
	map_free(&folder.name_by_function);
	interner_free(&folder.names);
}
