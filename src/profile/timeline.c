#include "profile/timeline.h"

struct builder {
	struct timeline *timeline;
	struct session *session;
	const struct timeline_settings *settings;
	struct map thread_by_key, total_by_key, function_by_key;
	/* A location's frames are at first_slot[location] + depth, and MAP_ABSENT until used. */
	ARRAY(uint32_t) first_slot;
	ARRAY(uint32_t) frame_by_slot;
};

static uint32_t number_thread(struct builder *builder, const struct thread *thread)
{
	struct timeline *timeline = builder->timeline;
	uint32_t *id =
		map_slot(&builder->thread_by_key, (uintptr_t)thread->comm, (uint32_t)thread->tid);

	/* A thread's number may be used again in another process. */
	if (*id == MAP_ABSENT || timeline->threads.items[*id].pid != thread->pid) {
		*id = (uint32_t)timeline->threads.count;
		array_push(&timeline->threads,
			   (struct timeline_thread){ thread->comm, thread->pid, thread->tid });
	}
	return *id;
}

static uint32_t add_to_total(struct builder *builder, struct timeline_total total)
{
	struct timeline *timeline = builder->timeline;
	uint32_t *id = map_slot(&builder->total_by_key, (uint64_t)total.thread << 32 | total.stack,
				total.event);

	if (*id == MAP_ABSENT) {
		*id = (uint32_t)timeline->totals.count;
		array_push(&timeline->totals, total);
	} else {
		weight_add(&timeline->totals.items[*id].weight, total.weight);
	}
	return *id;
}

/* Until they have names, stacks are of locations. */
static void add_sample(struct builder *builder, const struct resolved_sample *resolved)
{
	struct timeline *timeline = builder->timeline;
	const struct sample *sample = &resolved->sample;
	struct stack stack = session_stack(builder->session, resolved);

	if (builder->settings->diagnosis)
		diagnosis_add(builder->settings->diagnosis, resolved, stack);
	if (!stack.count)
		stack = (struct stack){ &resolved->location, 1 };

	struct timeline_total total = {
		.event = sample->event->index,
		.thread = number_thread(builder, resolved->thread),
		.stack = intern(&timeline->stacks, stack.locations, stack.count * sizeof(uint32_t)),
		.weight = { sample->period, 1 },
	};
	uint32_t id = add_to_total(builder, total);

	if (builder->settings->keeps_samples)
		array_push(
			&timeline->samples,
			(struct timeline_sample){ sample->time, sample->period, id, sample->cpu });
}

static bool add_samples(struct builder *builder, struct error *error)
{
	struct session *session = builder->session;
	struct resolved_sample resolved;
	struct frame_ref own;
	enum read_result result;

	while ((result = session_next(session, &resolved, error)) == READ_ONE)
		if (filter_takes_thread(&session->filter, resolved.thread) &&
		    filter_first_frame(&session->filter, session->locations, resolved.location,
				       &own))
			add_sample(builder, &resolved);
	return result == READ_END;
}

static const char *function_name(struct timeline *timeline, const struct binary *binary,
				 const struct frame *frame)
{
	if (frame->function)
		return intern_text(&timeline->names, frame->function);
	if (!binary || binary->short_name[0] == '[')
		return intern_text(&timeline->names, binary ? binary->short_name : "[unknown]");

	char *bracketed = format_string("[%s]", binary->short_name);
	const char *name = intern_text(&timeline->names, bracketed);

	free(bracketed);
	return name;
}

static uint32_t number_function(struct builder *builder, const struct location *location,
				const struct frame *frame)
{
	struct timeline *timeline = builder->timeline;
	const struct timeline_function function = {
		.name = function_name(timeline, location->binary, frame),
		.binary = location->binary,
		.is_named = frame->function,
		.is_inlined = frame->inlined,
		.in_kernel = location->in_kernel,
		.is_cut = location->is_cut,
	};
	uint32_t binary = function.binary ? function.binary->id + 1 : 0;
	uint32_t *id = map_slot(&builder->function_by_key, (uintptr_t)function.name,
				binary << 2 | (function.is_inlined ? 2 : 0) | function.in_kernel);

	if (*id == MAP_ABSENT) {
		*id = (uint32_t)timeline->functions.count;
		array_push(&timeline->functions, function);
	}
	return *id;
}

static uint32_t add_frame(struct builder *builder, struct frame_ref ref)
{
	struct timeline *timeline = builder->timeline;
	const struct location *location = &builder->session->locations->all.items[ref.location];
	const struct frame *named = &location->names.frames[ref.depth];
	struct timeline_frame frame = { .function = number_function(builder, location, named),
					.location = ref.location };

	if (builder->settings->keeps_addresses) {
		frame.address = location->is_cut ? 0 : location->offset;
		frame.file = named->file;
		frame.line = named->line;
	} else if (frame.function < timeline->frames.count) {
		return frame.function;
	}
	array_push(&timeline->frames, frame);
	return (uint32_t)timeline->frames.count - 1;
}

static uint32_t number_frame(struct builder *builder, struct frame_ref ref)
{
	uint32_t *id =
		&builder->frame_by_slot.items[builder->first_slot.items[ref.location] + ref.depth];

	if (*id == MAP_ABSENT)
		*id = add_frame(builder, ref);
	return *id;
}

static void make_slots(struct builder *builder)
{
	array_for_each (location, &builder->session->locations->all) {
		array_push(&builder->first_slot, (uint32_t)builder->frame_by_slot.count);
		for (size_t depth = 0; depth < location->names.count; depth++)
			array_push(&builder->frame_by_slot, MAP_ABSENT);
	}
}

/* Turns stacks of locations into stacks of frames, and returns the new number of each. */
static uint32_t *name_stacks(struct builder *builder)
{
	struct timeline *timeline = builder->timeline;
	struct interner by_location = timeline->stacks;
	uint32_t *new_ids = allocate_zeroed(by_location.values.count, sizeof *new_ids);
	ARRAY(uint32_t) frames = { 0 };
	struct frame_refs refs = { 0 };

	timeline->stacks = (struct interner){ 0 };
	make_slots(builder);
	for (size_t id = 0; id < by_location.values.count; id++) {
		const struct interned *stack = &by_location.values.items[id];

		locations_expand(builder->session->locations,
				 (struct stack){ stack->bytes, stack->size / sizeof(uint32_t) },
				 builder->session->max_stack, &refs);
		array_reserve(&frames, refs.count);
		for (size_t i = 0; i < refs.count; i++)
			frames.items[i] = number_frame(builder, refs.items[i]);
		new_ids[id] =
			intern(&timeline->stacks, frames.items, refs.count * sizeof(uint32_t));
	}
	array_free(&frames);
	array_free(&refs);
	interner_free(&by_location);
	return new_ids;
}

/* Totals whose stacks have become one do so too. */
static void merge_totals(struct builder *builder, const uint32_t *new_stacks)
{
	struct timeline *timeline = builder->timeline;
	size_t count = timeline->totals.count;
	uint32_t *new_ids = allocate_zeroed(count, sizeof *new_ids);

	/* In place, since a total can only move towards the start. */
	timeline->totals.count = 0;
	map_free(&builder->total_by_key);
	for (size_t id = 0; id < count; id++) {
		struct timeline_total total = timeline->totals.items[id];

		total.stack = new_stacks[total.stack];
		new_ids[id] = add_to_total(builder, total);
	}
	array_for_each (sample, &timeline->samples)
		sample->total = new_ids[sample->total];
	free(new_ids);
}

bool timeline_read(struct timeline *timeline, struct session *session,
		   const struct timeline_settings *settings, struct progress *progress,
		   struct error *error)
{
	struct builder builder = { .timeline = timeline, .session = session, .settings = settings };

	*timeline = (struct timeline){ 0 };
	session->locations->detail.lines = settings->needs_lines;

	bool is_read = add_samples(&builder, error);

	if (is_read) {
		locations_cut(session->locations, STOP_DEPTH_LIMIT); /* expanding may add it */
		locations_name_all(session->locations, progress);
		progress_begin(progress, "Adding up", 0);

		uint32_t *new_stacks = name_stacks(&builder);

		merge_totals(&builder, new_stacks);
		free(new_stacks);
	}
	map_free(&builder.thread_by_key);
	map_free(&builder.total_by_key);
	map_free(&builder.function_by_key);
	array_free(&builder.first_slot);
	array_free(&builder.frame_by_slot);
	return is_read;
}

void timeline_free(struct timeline *timeline)
{
	array_free(&timeline->samples);
	array_free(&timeline->totals);
	array_free(&timeline->threads);
	array_free(&timeline->frames);
	array_free(&timeline->functions);
	interner_free(&timeline->stacks);
	interner_free(&timeline->names);
}
