#include "analysis/profile/profile.h"

#include "analysis/profile/rows.h"
#include "analysis/profile/stack_mapper.h"
#include "analysis/profile/tables.h"

struct builder {
	struct profile *profile;
	struct session *session;
	const struct tally *samples;
	ARRAY(const char *) text_by_payload;
};

static uint32_t own_frame(const struct builder *builder, const struct tally_entry *entry)
{
	struct session *session = builder->session;
	uint32_t event = tally_context(builder->samples, entry->context)->event;
	struct frame_ref frame = { .location = entry->leaf };

	if (builder->profile->settings.counts_branches ||
	    !filter_first_frame(&session->filter, session->locations, entry->leaf, &frame))
		frame.depth = 0;
	/* Without a stack, nothing would show what an inlined function is part of. */
	else if (!event_has_stacks(session->recording->events.items[event]))
		frame.depth = (uint32_t)locations_names(session->locations, entry->leaf).count - 1;
	return frame_table_index(&builder->profile->frames, frame);
}

static void describe_payloads(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct buffer texts = { 0 };

	if (!builder->samples->payloads.values.count)
		return;
	profile->settings.print_payloads(builder->session, &builder->samples->payloads, &texts);
	for (struct cursor rest = cursor_over(texts.items, texts.count, false); rest.left;)
		array_push(&builder->text_by_payload,
			   intern_text(&profile->tracepoint_texts, cursor_string(&rest)));
	array_free(&texts);
}

/* The same context with a text for its payload and a place for its source, so that those that are
 * shown alike become one. */
static uint32_t context_as_shown(struct builder *builder, uint32_t id)
{
	struct profile *profile = builder->profile;
	const struct sort_order *sort = &profile->settings.sort;
	struct sample_context context;

	sample_context_copy(&context, tally_context(builder->samples, id));
	context.comm = NULL;
	context.thread = NULL;
	for (size_t column = 0; builder->text_by_payload.count && column < sort->count; column++)
		if (sort->keys[column]->subject == ABOUT_PAYLOAD)
			context.values[column] = sort_value_of_text(
				builder->text_by_payload.items[context.values[column].number]);
	if (profile->settings.counts_branches) {
		uint32_t frame = frame_table_index(&profile->sources,
						   (struct frame_ref){ context.source, 0 });

		context.source = profile->sources.frames.items[frame].place;
	}
	return tally_number_context(&profile->tally, &context);
}

static uint32_t number_frame(void *frames, struct frame_ref frame)
{
	return frame_table_index(frames, frame);
}

static struct groups entries_by_context(struct builder *builder)
{
	const struct tally *samples = builder->samples;
	const struct thread *only_thread = builder->profile->settings.only_thread;
	uint32_t *shown = allocate_zeroed(samples->contexts.values.count, sizeof *shown);
	uint32_t *keys = allocate_zeroed(samples->entries.count, sizeof *keys);

	for (uint32_t id = 0; id < samples->contexts.values.count; id++)
		shown[id] = only_thread && tally_context(samples, id)->thread != only_thread
				    ? UINT32_MAX
				    : context_as_shown(builder, id);
	for (size_t i = 0; i < samples->entries.count; i++)
		keys[i] = shown[samples->entries.items[i].context];

	struct groups groups = groups_of(keys, samples->entries.count,
					 builder->profile->tally.contexts.values.count);

	free(shown);
	free(keys);
	return groups;
}

/* Stacks that differ only in where in a function they are become one. */
static void merge_stacks(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct stack_tree *stacks = &profile->stacks;
	struct groups by_context = entries_by_context(builder);
	struct prefix_tree tree = { 0 };
	struct stack_mapper mapper = { builder->samples, builder->session, &tree, number_frame,
				       .context = &profile->frames };

	bool needs_stacks =
		profile->settings.children || profile->settings.graph.style != GRAPH_NONE;

	array_reserve(&stacks->entries, builder->samples->entries.count);
	for (uint32_t context = 0; context < profile->tally.contexts.values.count; context++) {
		struct members group = groups_at(&by_context, context);

		stack_mapper_add_root(&mapper, context);
		for (uint32_t i = 0; i < group.count; i++) {
			const struct tally_entry *entry =
				&builder->samples->entries.items[group.items[i]];

			array_push(&stacks->entries,
				   (struct stack_entry){
					   stack_mapper_map(&mapper, needs_stacks ? entry->stack
										  : NO_PARENT),
					   group.items[i], entry->leaf });
		}
	}
	stack_mapper_free(&mapper);
	groups_free(&by_context);
	stack_tree_finish(stacks, &tree, builder->samples, profile->settings.is_tidy);
}

static void make_rows(struct builder *builder)
{
	const struct tally *samples = builder->samples;
	uint32_t *own_frames = allocate_zeroed(samples->entries.count, sizeof *own_frames);

	for (size_t i = 0; i < samples->entries.count; i++)
		own_frames[i] = own_frame(builder, &samples->entries.items[i]);
	rows_build(builder->profile, samples, own_frames);
	free(own_frames);
}

static bool shows_tree(const struct profile *profile, const struct row *row)
{
	const struct profile_settings *settings = &profile->settings;
	double share = percent_of(row->period,
				  profile->tally.event_totals.items[row->context->event].period);

	return settings->graph.style != GRAPH_NONE && share >= settings->percent_limit &&
	       (settings->graph.style == GRAPH_FRACTAL || share >= settings->graph.threshold);
}

static void total_what_is_shown(struct profile *profile)
{
	struct tally *tally = &profile->tally;

	array_for_each (total, &tally->event_totals)
		*total = (struct weight){ 0 };
	array_for_each (latency, &tally->latency_by_event)
		*latency = 0;
	array_for_each (row, &profile->rows) {
		weight_add(&tally->event_totals.items[row->context->event], row->self);
		if (row->context->event < tally->latency_by_event.count)
			tally->latency_by_event.items[row->context->event] +=
				row->extras->self.latency;
	}
}

static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct profile *profile = argument;
	const struct profile_settings *settings = &profile->settings;
	const struct row *a = left, *b = right;
	int order = COMPARE(a->context->event, b->context->event);

	if (!order && settings->sort.ranking.count)
		order = profile_rank(profile, a, b, NULL);
	if (!order)
		order = COMPARE(b->period, a->period);
	/* Of equal rows, a caller goes above its callee. */
	if (!order && settings->children && settings->graph.style != GRAPH_NONE)
		order = COMPARE(b->longest_path, a->longest_path) *
			(profile_starts_at_callers(settings) ? 1 : -1);
	if (!order)
		order = COMPARE(b->self.period, a->self.period);
	for (size_t i = 0; !order && i < settings->sort.count; i++)
		order = sort_key_compare(settings->sort.keys[i], row_value(a, &settings->sort, i),
					 row_value(b, &settings->sort, i));
	return order ? order : COMPARE(a->place_id, b->place_id);
}

static void describe_frames(struct profile *profile, struct session *session,
			    const struct tally *samples)
{
	static const struct filter takes_all;
	const struct profile_settings *settings = &profile->settings;
	struct frame_table_request request = {
		.settings = settings,
		.filter = settings->counts_branches ? &takes_all : &session->filter,
		.history = settings->graph.shows_history ? &samples->history : NULL,
	};

	frame_table_build(&profile->frames, session->locations, &request);
	request.is_for_sources = true;
	if (settings->counts_branches)
		frame_table_build(&profile->sources, session->locations, &request);
}

struct profile *profile_of_tally(const struct tally *samples, struct session *session,
				 const struct profile_settings *settings, struct progress *progress)
{
	struct profile *profile = allocate_zeroed(1, sizeof *profile);
	struct builder builder = { .profile = profile, .session = session, .samples = samples };

	profile->settings = *settings;
	profile->tally.branches = samples->branches;
	array_for_each (total, &samples->event_totals)
		array_push(&profile->tally.event_totals, *total);
	array_for_each (latency, &samples->latency_by_event)
		array_push(&profile->tally.latency_by_event, *latency);
	session_symbolize(session, progress);
	progress_begin(progress, "Adding up", 0);
	describe_payloads(&builder);
	describe_frames(profile, session, samples);
	merge_stacks(&builder);
	make_rows(&builder);
	if (settings->is_relative)
		total_what_is_shown(profile);
	array_for_each (row, &profile->rows)
		row->shows_tree = shows_tree(profile, row);
	qsort_r(array_reserve(&profile->rows, 1), profile->rows.count, sizeof(struct row),
		compare_rows, profile);
	tables_build(profile, session->recording);
	array_free(&builder.text_by_payload);
	return profile;
}

struct profile *profile_build(struct session *session, const struct profile_settings *settings,
			      struct progress *progress, struct error *error)
{
	struct tally samples = { 0 };
	struct profile *profile = tally_samples(&samples, session, settings, error)
					  ? profile_of_tally(&samples, session, settings, progress)
					  : NULL;

	tally_free(&samples);
	return profile;
}

bool profile_row_is_under(const struct profile *profile, const struct row *row,
			  const struct row *other)
{
	uint32_t covered_until = 0;

	for (uint32_t i = 0, next = 0; i < row->nodes.count; i++) {
		for (; next < other->nodes.count && other->nodes.items[next] < row->nodes.items[i];
		     next++)
			covered_until = (uint32_t)size_max(
				covered_until, profile->stacks.nodes[other->nodes.items[next]].end);
		if (row->nodes.items[i] >= covered_until)
			return false;
	}
	return true;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	stack_tree_free(&profile->stacks);
	groups_free(&profile->entries_by_row);
	groups_free(&profile->nodes_by_row);
	array_free(&profile->rows);
	array_free(&profile->events);
	array_free(&profile->group_rows);
	frame_table_free(&profile->frames);
	frame_table_free(&profile->sources);
	interner_free(&profile->tracepoint_texts);
	arena_free(&profile->extras);
	tally_free(&profile->tally);
	free(profile);
}
