/* A treap whose nodes are shared between a process and its children until one of them changes. So
 * neither a fork nor an mmap costs more for a process that has a million mappings. */
#include "machine/state/mappings.h"

#include "base/map.h"

#include <stdlib.h>

struct mapping_node {
	struct mapping mapping;
	struct mapping_node *below, *above;
	uint32_t priority; /* not lower than its children's */
	uint32_t users;
};

static struct mapping_node *share(struct mapping_node *node)
{
	if (node)
		node->users++;
	return node;
}

static void release(struct mapping_node *node)
{
	if (!node || --node->users)
		return;
	release(node->below);
	release(node->above);
	node->mapping.binary->users--;
	free(node);
}

/* This and the next two take over the references that they are given. */
static struct mapping_node *unshared(struct mapping_node *node)
{
	if (node->users == 1)
		return node;

	struct mapping_node *copy = copy_bytes(node, sizeof *node);

	node->users--;
	copy->users = 1;
	copy->mapping.binary->users++;
	share(copy->below);
	share(copy->above);
	return copy;
}

/* Leaves those that start before `address` in `*tree`, and returns the others. */
static struct mapping_node *split_off(struct mapping_node **tree, uint64_t address)
{
	struct mapping_node *upper = NULL, **upper_end = &upper;

	for (struct mapping_node *node = *tree; node;) {
		node = unshared(node);
		if (node->mapping.start < address) {
			*tree = node;
			tree = &node->above;
			node = node->above;
		} else {
			*upper_end = node;
			upper_end = &node->below;
			node = node->below;
		}
	}
	*tree = *upper_end = NULL;
	return upper;
}

static struct mapping_node *joined(struct mapping_node *lower, struct mapping_node *upper)
{
	if (!lower || !upper)
		return lower ? lower : upper;
	if (lower->priority > upper->priority) {
		lower = unshared(lower);
		lower->above = joined(lower->above, upper);
		return lower;
	}
	upper = unshared(upper);
	upper->below = joined(lower, upper->below);
	return upper;
}

static void append(struct mappings *mappings, struct mapping mapping)
{
	if (!mapping.binary || mapping.start >= mapping.end)
		return;

	struct mapping_node *node = allocate_zeroed(1, sizeof *node);

	/* The address differs from run to run, so no input can make the tree deep. */
	*node = (struct mapping_node){ .mapping = mapping,
				       .priority = (uint32_t)hash_mix((uintptr_t)node),
				       .users = 1 };
	mapping.binary->users++;
	mappings->root = joined(mappings->root, node);
}

static const struct mapping *first_ending_after(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *found = NULL;

	for (const struct mapping_node *node = mappings->root; node;) {
		if (node->mapping.end <= address) {
			node = node->above;
			continue;
		}
		found = &node->mapping;
		node = found->start <= address ? NULL : node->below;
	}
	return found;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *found = first_ending_after(mappings, address);

	return found && found->start <= address ? found : NULL;
}

const struct mapping *mappings_overlapping(const struct mappings *mappings, uint64_t start,
					   uint64_t end)
{
	const struct mapping *found = first_ending_after(mappings, start);

	return found && found->start < end ? found : NULL;
}

const struct mapping *mappings_at_or_below(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *found = NULL;

	for (const struct mapping_node *node = mappings->root; node;) {
		bool is_below = node->mapping.start <= address;

		found = is_below ? &node->mapping : found;
		node = is_below ? node->above : node->below;
	}
	return found;
}

/* A copy of the one at `address`, or else an empty one there. */
static struct mapping copy_at(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *found = mappings_find(mappings, address);

	return found ? *found : (struct mapping){ .start = address, .end = address };
}

bool mappings_add(struct mappings *mappings, struct mapping mapping)
{
	const struct mapping *next = first_ending_after(mappings, mapping.start);

	if (mapping.start >= mapping.end ||
	    (!mapping.binary && (!next || next->start >= mapping.end)))
		return false;

	struct mapping before = copy_at(mappings, mapping.start);
	struct mapping after = copy_at(mappings, mapping.end - 1);
	struct mapping_node *upper = split_off(&mappings->root, mapping.end);

	release(split_off(&mappings->root, before.start));
	before.end = mapping.start;
	after.start = mapping.end;
	append(mappings, before);
	append(mappings, mapping);
	append(mappings, after);
	mappings->root = joined(mappings->root, upper);
	return true;
}

void mappings_replace_whole(struct mappings *mappings, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	if (mappings_overlapping(mappings, mapping.start, mapping.end))
		mappings_add(mappings,
			     (struct mapping){ .start = copy_at(mappings, mapping.start).start,
					       .end = copy_at(mappings, mapping.end - 1).end });
	mappings_add(mappings, mapping);
}

uint64_t mappings_start(const struct mappings *mappings)
{
	const struct mapping *first = first_ending_after(mappings, 0);

	return first ? first->start : 0;
}

uint64_t mappings_end(const struct mappings *mappings)
{
	const struct mapping_node *node = mappings->root;

	while (node && node->above)
		node = node->above;
	return node ? node->mapping.end : 0;
}

void mappings_copy(struct mappings *to, const struct mappings *from)
{
	struct mappings copy = { share(from->root), from->version };

	release(to->root);
	*to = copy;
}

void mappings_clear(struct mappings *mappings)
{
	release(mappings->root);
	mappings->root = NULL;
}
