#include "analysis/profile/stack_mapper.h"

struct mapped_location {
	uint32_t first, count; /* of its numbers, innermost first */
};

static void prepare(struct stack_mapper *mapper)
{
	if (mapper->mapped)
		return;
	mapper->mapped = allocate_zeroed(mapper->tally->stacks.nodes.count, sizeof *mapper->mapped);
	mapper->locations =
		allocate_zeroed(mapper->session->locations->all.count, sizeof *mapper->locations);
}

static struct mapped_location map_location(struct stack_mapper *mapper, uint32_t id)
{
	struct mapped_location *location = &mapper->locations[id];

	if (location->count)
		return *location;
	location->first = (uint32_t)mapper->numbers.count;
	location->count = (uint32_t)locations_names(mapper->session->locations, id).count;
	for (uint32_t depth = 0; depth < location->count; depth++)
		array_push(&mapper->numbers,
			   mapper->number_frame(mapper->context, (struct frame_ref){ id, depth }));
	return *location;
}

uint32_t stack_mapper_add_root(struct stack_mapper *mapper, uint32_t key)
{
	array_push(&mapper->tree->nodes, (struct prefix_node){ NO_PARENT, key });
	mapper->root_end = (uint32_t)mapper->tree->nodes.count;
	return mapper->root_end - 1;
}

/* A limit counts from the leaf, so such stacks share no work. */
static uint32_t map_limited(struct stack_mapper *mapper, struct stack stack)
{
	uint32_t node = mapper->root_end - 1;

	locations_expand(mapper->session->locations, stack, mapper->session->max_stack,
			 &mapper->frames);
	for (size_t i = mapper->frames.count; i--;) {
		struct frame_ref frame = mapper->frames.items[i];
		uint32_t first = map_location(mapper, frame.location).first;

		node = prefix_tree_child(mapper->tree, node,
					 mapper->numbers.items[first + frame.depth]);
	}
	return node;
}

uint32_t stack_mapper_map(struct stack_mapper *mapper, uint32_t stack)
{
	const struct prefix_node *nodes = mapper->tally->stacks.nodes.items;
	struct stack_room *pending = &mapper->pending;

	prepare(mapper);
	if (mapper->session->max_stack != SIZE_MAX)
		return map_limited(mapper, tally_stack(mapper->tally, stack, pending));
	for (; stack != NO_PARENT && mapper->mapped[stack] <= mapper->root_end;
	     stack = nodes[stack].parent)
		array_push(pending, stack);

	uint32_t node = (stack == NO_PARENT ? mapper->root_end : mapper->mapped[stack]) - 1;

	while (pending->count) {
		stack = pending->items[--pending->count];

		struct mapped_location location = map_location(mapper, nodes[stack].frame);

		for (uint32_t depth = location.count; depth--;)
			node = prefix_tree_child(mapper->tree, node,
						 mapper->numbers.items[location.first + depth]);
		mapper->mapped[stack] = node + 1;
	}
	return node;
}

uint32_t stack_mapper_map_entry(struct stack_mapper *mapper, const struct tally_entry *entry)
{
	prepare(mapper);
	return entry->stack == NO_PARENT ? map_limited(mapper, (struct stack){ &entry->leaf, 1 })
					 : stack_mapper_map(mapper, entry->stack);
}

void stack_mapper_free(struct stack_mapper *mapper)
{
	free(mapper->mapped);
	free(mapper->locations);
	array_free(&mapper->numbers);
	array_free(&mapper->pending);
	array_free(&mapper->frames);
}
