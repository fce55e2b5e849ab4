#include "analysis/profile/tally_queue.h"

/* Adds its weight to the entry that has the same three keys, and returns that one's index. */
static uint32_t add_entry(struct tally *tally, struct tally_entry entry)
{
	const uint32_t slot = entry.stack + 1;

	array_grow_zeroed(&tally->first_entry_by_stack, slot + (size_t)1);

	uint32_t *first = &tally->first_entry_by_stack.items[slot];

	if (!*first)
		*first = (uint32_t)tally->entries.count + 1;

	uint32_t index = *first - 1;

	if (index < tally->entries.count && (tally->entries.items[index].context != entry.context ||
					     tally->entries.items[index].leaf != entry.leaf))
		index = map_number(&tally->entry_by_key,
				   (uint64_t)entry.context << 32 | entry.stack, entry.leaf,
				   tally->entries.count);
	if (index == tally->entries.count)
		array_push(&tally->entries, entry);
	else
		weight_add(&tally->entries.items[index].weight, entry.weight);
	return index;
}

static uint32_t add_stack(struct tally *tally, const struct queued_sample *sample,
			  const uint8_t *leaf_first)
{
	const uint32_t depth = sample->shared_frames + sample->new_frames;
	uint32_t *nodes = array_reserve(&tally->recent_nodes[sample->recent], depth);
	uint32_t node = sample->shared_frames ? nodes[sample->shared_frames - 1] : NO_PARENT;

	for (uint32_t i = sample->shared_frames; i < depth; i++)
		nodes[i] = node = prefix_tree_child(
			&tally->stacks, node,
			load_u32(leaf_first + (depth - 1 - i) * sizeof node, false));
	return node;
}

static void take_batch(void *context, const struct buffer *batch)
{
	struct tally *tally = context;
	struct queued_sample sample;
	struct extra_sums extras;

	for (const uint8_t *at = batch->items; (size_t)(at - batch->items) < batch->count;) {
		memcpy(&sample, at, sizeof sample);
		sample.entry.stack = add_stack(tally, &sample, at + sizeof sample);
		at += sizeof sample + sample.new_frames * sizeof(uint32_t);
		sample.timed.entry = add_entry(tally, sample.entry);
		if (sample.is_timed)
			array_push(&tally->timeline, sample.timed);
		if (!sample.has_extras)
			continue;
		memcpy(&extras, at, sizeof extras);
		at += sizeof extras;
		array_grow_zeroed(&tally->extras_by_entry, sample.timed.entry + (size_t)1);
		extra_sums_add(&tally->extras_by_entry.items[sample.timed.entry], &extras);
	}
}

struct relay tally_queue_open(struct tally *tally, bool is_direct)
{
	return (struct relay){ take_batch, tally, .is_direct = is_direct };
}

void tally_queue_add(struct relay *queue, struct queued_sample sample, struct stack stack,
		     uint32_t likeness, const struct extra_sums *extras)
{
	struct tally *tally = queue->context;
	struct stack_room *recent = &tally->recent_locations[likeness % RECENT_STACKS];
	uint32_t *from_root = array_reserve(recent, stack.count);
	size_t shared = 0, most = size_min(stack.count, recent->count);

	while (shared < most && from_root[shared] == stack.locations[stack.count - 1 - shared])
		shared++;
	for (size_t i = shared; i < stack.count; i++)
		from_root[i] = stack.locations[stack.count - 1 - i];
	recent->count = stack.count;
	sample.recent = likeness % RECENT_STACKS;
	sample.shared_frames = (uint32_t)shared;
	sample.new_frames = (uint32_t)(stack.count - shared);
	sample.has_extras = extras;
	buffer_add(&queue->filling, &sample, sizeof sample);
	buffer_add(&queue->filling, stack.locations, sample.new_frames * sizeof *stack.locations);
	buffer_add(&queue->filling, extras, extras ? sizeof *extras : 0);
	relay_pass(queue);
}
