#include "analysis/profile/profile.h"

#include "analysis/profile/tables.h"

struct place_memo {
	uint32_t visit; /* the latest that counted this place; recursion counts once */
	uint32_t context, row;
};

struct builder {
	struct profile *profile;
	struct session *session;
	const struct tally *samples;
	struct place_memo *memos;
	struct map row_by_key;
	ARRAY(const char *) text_by_payload;
	uint32_t visit;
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

/* Turns the tally's locations into frames, in the order shown. Stacks that differ only in where in
 * a function they are become one. */
static void tally_by_frame(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct tally by_location = *builder->samples;
	const struct thread *only_thread = profile->settings.only_thread;
	uint32_t *contexts = allocate_zeroed(by_location.contexts.values.count, sizeof *contexts);
	bool reversed = profile_starts_at_callers(&profile->settings);
	uint32_t *new_ids = allocate_zeroed(by_location.stacks.values.count, sizeof *new_ids);
	ARRAY(uint32_t) frames = { 0 };
	struct frame_refs refs = { 0 };

	for (uint32_t id = 0; id < by_location.stacks.values.count; id++) {
		locations_expand(builder->session->locations, tally_stack(&by_location, id),
				 builder->session->max_stack, &refs);
		array_reserve(&frames, refs.count);
		for (size_t i = 0; i < refs.count; i++)
			frames.items[reversed ? refs.count - 1 - i : i] =
				frame_table_index(&profile->frames, refs.items[i]);
		new_ids[id] =
			intern(&profile->tally.stacks, frames.items, refs.count * sizeof(uint32_t));
	}
	for (uint32_t id = 0; id < by_location.contexts.values.count; id++)
		contexts[id] = context_as_shown(builder, id);
	for (size_t i = 0; i < by_location.entries.count; i++) {
		const struct tally_entry *entry = &by_location.entries.items[i];

		if (only_thread &&
		    tally_context(&by_location, entry->context)->thread != only_thread)
			continue;

		uint32_t added = tally_add(
			&profile->tally,
			(struct tally_entry){ contexts[entry->context], new_ids[entry->stack],
					      own_frame(builder, entry), entry->weight });

		if (i < by_location.extras_by_entry.count)
			tally_add_extras(&profile->tally, added,
					 &by_location.extras_by_entry.items[i]);
	}
	array_free(&frames);
	free(new_ids);
	array_free(&refs);
	free(contexts);
}

static uint32_t find_row(struct builder *builder, uint32_t context, uint32_t place)
{
	struct profile *profile = builder->profile;
	uint32_t row = map_number(&builder->row_by_key, context, place, profile->rows.count);

	if (row == profile->rows.count) {
		array_push(&profile->rows,
			   (struct row){ .context = tally_context(&profile->tally, context),
					 .place = frame_table_place(&profile->frames, place),
					 .place_id = place });

		struct row *added = array_last(&profile->rows);

		if (profile->settings.has_extra_sums)
			added->extras = arena_copy(&profile->extras, &(struct row_extras){ 0 },
						   sizeof *added->extras);
		if (profile->settings.counts_branches)
			added->source =
				frame_table_place(&profile->sources, added->context->source);
	}
	return row;
}

/* The frame's row, or NULL if it is hidden or this visit has had it. */
static inline struct row *visit_frame(struct builder *builder, uint32_t context, uint32_t frame)
{
	uint32_t place = builder->profile->frames.frames.items[frame].place;

	if (place == HIDDEN_PLACE || builder->memos[place].visit == builder->visit)
		return NULL;

	struct place_memo *memo = &builder->memos[place];

	if (!memo->visit || memo->context != context)
		memo->row = find_row(builder, context, place);
	memo->visit = builder->visit;
	memo->context = context;
	return &builder->profile->rows.items[memo->row];
}

static bool shows_tree(const struct profile *profile, const struct row *row)
{
	const struct profile_settings *settings = &profile->settings;
	double share = percent_of(row->period,
				  profile->tally.event_totals.items[row->context->event].period);

	return share >= settings->percent_limit &&
	       (settings->graph.style == GRAPH_FRACTAL || share >= settings->graph.threshold);
}

enum pass { ADD_WEIGHTS, ADD_PATHS };

static inline void credit(struct profile *profile, struct row *row, struct path path,
			  enum pass pass)
{
	if (pass == ADD_WEIGHTS) {
		row->period += profile->tally.entries.items[path.entry].weight.period;
		if (path.entry < profile->tally.extras_by_entry.count)
			row->extras->latency +=
				profile->tally.extras_by_entry.items[path.entry].latency;
		row->most_paths++;
		if (path.length > row->longest_path)
			row->longest_path = path.length;
	} else if (row->shows_tree && path.length) {
		array_push(&row->paths, path);
	}
}

/* A sample's own row gets its whole stack. Each other row on it gets the rest from there on. */
static void visit_entries(struct builder *builder, enum pass pass)
{
	struct profile *profile = builder->profile;

	for (uint32_t index = 0; index < profile->tally.entries.count; index++) {
		const struct tally_entry *entry = &profile->tally.entries.items[index];
		struct stack stack = tally_stack(&profile->tally, entry->stack);
		struct path path = { stack.locations, (uint32_t)stack.count, index };

		builder->visit++;

		struct row *row = visit_frame(builder, entry->context, entry->leaf);

		if (row && pass == ADD_WEIGHTS)
			weight_add(&row->self, entry->weight);
		if (row && pass == ADD_WEIGHTS && index < profile->tally.extras_by_entry.count)
			extra_sums_add(&row->extras->self,
				       &profile->tally.extras_by_entry.items[index]);
		if (row)
			credit(profile, row, path, pass);
		for (; profile->settings.children && path.length; path.frames++, path.length--)
			if ((row = visit_frame(builder, entry->context, *path.frames)))
				credit(profile, row, path, pass);
	}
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
	tally_by_frame(&builder);
	builder.memos = allocate_zeroed(profile->frames.places.values.count, sizeof *builder.memos);
	visit_entries(&builder, ADD_WEIGHTS);
	if (settings->is_relative)
		total_what_is_shown(profile);
	if (settings->graph.style != GRAPH_NONE) {
		array_for_each (row, &profile->rows)
			if ((row->shows_tree = shows_tree(profile, row)))
				array_reserve(&row->paths, row->most_paths);
		visit_entries(&builder, ADD_PATHS);
	}
	qsort_r(array_reserve(&profile->rows, 1), profile->rows.count, sizeof(struct row),
		compare_rows, profile);
	tables_build(profile, session->recording);
	free(builder.memos);
	array_free(&builder.text_by_payload);
	map_free(&builder.row_by_key);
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

void profile_find_paths(const struct profile *profile, struct row *row)
{
	const struct frame_keys *frames = profile->frames.frames.items;

	for (uint32_t index = 0; !row->shows_tree && index < profile->tally.entries.count;
	     index++) {
		const struct tally_entry *entry = &profile->tally.entries.items[index];
		struct stack stack = tally_stack(&profile->tally, entry->stack);
		struct path path = { stack.locations, (uint32_t)stack.count, index };
		bool is_own = frames[entry->leaf].place == row->place_id;

		if (tally_context(&profile->tally, entry->context) != row->context ||
		    (!is_own && !profile->settings.children))
			continue;
		for (; !is_own && path.length && frames[*path.frames].place != row->place_id;
		     path.length--)
			path.frames++;
		if (path.length)
			array_push(&row->paths, path);
	}
	row->shows_tree = true;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	array_for_each (row, &profile->rows)
		array_free(&row->paths);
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
