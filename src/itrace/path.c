#include "itrace/path.h"

static void find_context(struct path *path)
{
	const struct trace_ring *ring = &path->trace->rings.items[path->chunk->ring];

	path->context = sideband_context(path->trace->sideband, ring->cpu, ring->owner, path->time);
	array_push(&path->steps, (struct step){ path->time, .kind = STEP_CONTEXT });
}

void path_begin(struct path *path)
{
	*path = (struct path){ path->trace,
			       path->chunk,
			       path->blocks,
			       path->steps,
			       path->bytes,
			       .time = path->chunk->time,
			       .ip = path->chunk->first_ip };
	path->steps.count = 0;
	chunk_gather(path->trace, path->chunk, &path->bytes);
	if (path->chunk->follows_loss)
		path_add(path, (struct step){ .kind = STEP_GAP, .to = TRACE_LOST });
	find_context(path);
}

void path_add_note(struct path *path, enum step_kind kind, unsigned flags, uint64_t value)
{
	if (path->instructions)
		path_add(path, (struct step){ .kind = STEP_RUN, .to = path->ip });
	path_add(path, (struct step){ .from = path->ip,
				      .to = value,
				      .flags = (uint16_t)flags,
				      .kind = (uint8_t)kind });
}

void path_set_time(struct path *path, uint64_t time)
{
	if (time <= path->time)
		return;
	if (time >= path->context.until && path->instructions)
		path_add(path, (struct step){ .kind = STEP_RUN, .to = path->ip });
	path->time = time;
	if (time >= path->context.until)
		find_context(path);
}

/* A trace's times may lag. But code runs only once it is mapped, so that time must have come. */
const struct block *path_find_later_block(struct path *path)
{
	enum { MOST_CHANGES = 256 };
	const struct space *space = path->context.space;
	bool is_mapped = mappings_find(&space->mappings, path->ip);

	for (int i = 0; !is_mapped && i < MOST_CHANGES && (space = space->next); i++)
		if ((is_mapped = mappings_find(&space->mappings, path->ip)))
			path_set_time(path, space->since);
	return block_at(path->blocks, path->context.space, path->ip, path->is_32_bit);
}

void path_free(struct path *path)
{
	array_free(&path->steps);
	array_free(&path->bytes);
}
