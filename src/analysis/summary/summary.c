#include "analysis/summary/summary.h"

#include "analysis/profile/call_tree.h"
#include "analysis/profile/frame_names.h"

/* Both profiles are made from one tally, so their keys agree on all but the code. */
#define BY_FUNCTION "cause,dso,symbol"
#define BY_LINE "cause,srcline,symbol"

struct maker {
	struct summary *summary;
	struct session *session;
	const struct profile *profile;
};

/* NULL if it is not about a wait. */
static const char *cause_of(const struct row *row)
{
	const char *cause = row->context->values[0].text;

	return cause == wait_cause_name(CAUSE_NONE) ? NULL : cause;
}

static struct hot_spot describe(const struct maker *maker, struct frame_ref ref)
{
	const struct locations *locations = maker->session->locations;
	const struct location *location = &locations->all.items[ref.location];
	const struct frame *frame = &location->names.frames[ref.depth];
	struct named_frame named = name_frame(locations, ref, &maker->summary->arena);
	const char *lasting = lasting_name(location, frame, &maker->summary->arena);

	return (struct hot_spot){ lasting ? lasting : named.function, named.binary, frame->file,
				  frame->line, .is_inlined = frame->inlined };
}

static int by_own_weight(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;

	return a->self.period != b->self.period ? COMPARE(b->self.period, a->self.period)
						: COMPARE(a, b);
}

struct chosen_rows {
	const struct row **items;
	size_t count, capacity;
};

/* Those of that event that are not waits or, without an event, all waits. */
static struct chosen_rows rows_by_own_weight(const struct maker *maker, const uint32_t *event)
{
	struct chosen_rows rows = { 0 };

	array_for_each (row, &maker->profile->rows)
		if (row->self.period && (event ? row->context->event == *event && !cause_of(row)
					       : cause_of(row) != NULL))
			array_push(&rows, row);
	array_sort(&rows, by_own_weight);
	return rows;
}

static struct hot_spots hottest(const struct maker *maker, const uint32_t *event, bool needs_line)
{
	const struct profile *profile = maker->profile;
	struct chosen_rows rows = rows_by_own_weight(maker, event);
	struct hot_spots spots = { 0 };

	for (size_t i = 0; i < rows.count && spots.count < SUMMARY_LENGTH; i++) {
		const struct row *row = rows.items[i];
		struct hot_spot spot =
			describe(maker, profile->frames.place_examples.items[row->place_id]);

		spot.file = needs_line ? spot.file : NULL;
		spot.cause = cause_of(row);
		spot.self = row->self;
		spot.total = row->period;
		if (!needs_line || (spot.file && spot.line))
			array_push(&spots, spot);
	}
	array_free(&rows);
	return spots;
}

static struct path_frame path_frame_of(const struct maker *maker, struct call_frame frame)
{
	struct hot_spot spot =
		describe(maker, maker->profile->frames.frame_examples.items[frame.index]);

	return (struct path_frame){ spot.function, frame.repeats, spot.is_inlined };
}

/* From the leaf out to the end of that node. */
static struct hot_path path_of(const struct maker *maker, const struct call_node *nodes,
			       uint32_t last)
{
	size_t length = 0;

	for (uint32_t node = last; node; node = nodes[node].parent)
		length += nodes[node].length;

	struct path_frame *frames = arena_allocate(&maker->summary->arena, length * sizeof *frames),
			  *next = frames + length;

	for (uint32_t node = last; node; node = nodes[node].parent)
		for (uint32_t i = nodes[node].length; i--;)
			*--next = path_frame_of(maker, nodes[node].frames[i]);
	return (struct hot_path){ .frames = frames, .length = length };
}

/* In a large program, no whole stack has much weight. So a path ends where its stacks first part,
 * once it has a few calls. */
static void add_paths(const struct maker *maker, struct row row, struct event_summary *out)
{
	enum { LEAST_CALLS = 5 };
	struct call_tree tree;

	row.nodes.count = 0; /* without its callees */
	call_tree_build(&tree, maker->profile, &row, row.self.period);

	const struct call_node *nodes = tree.nodes.items;
	uint32_t *calls = allocate_zeroed(tree.nodes.count, sizeof *calls);

	for (uint32_t i = 1; i < tree.nodes.count; i++) {
		calls[i] = calls[nodes[i].parent];
		if (calls[i] >= LEAST_CALLS)
			continue;
		for (uint32_t frame = 0; frame < nodes[i].length; frame++)
			calls[i] += !path_frame_of(maker, nodes[i].frames[frame]).is_inlined;

		struct weight weight = calls[i] >= LEAST_CALLS ? nodes[i].total : nodes[i].ending;

		if (!weight.period)
			continue;
		array_push(&out->paths, path_of(maker, nodes, i));
		array_last(&out->paths)->weight = weight;
		array_last(&out->paths)->is_whole = weight.period == nodes[i].ending.period;
	}
	free(calls);
	call_tree_free(&tree);
}

static int heaviest_path_first(const void *left, const void *right)
{
	const struct hot_path *a = left, *b = right;

	return a->weight.period != b->weight.period
		       ? COMPARE(b->weight.period, a->weight.period)
		       : strcmp(a->frames->function, b->frames->function);
}

static void add_hottest_paths(const struct maker *maker, uint32_t event, struct event_summary *out)
{
	struct chosen_rows rows = rows_by_own_weight(maker, &event);

	/* No path is heavier than its function. */
	for (size_t i = 0; i < rows.count &&
			   (out->paths.count < SUMMARY_LENGTH ||
			    rows.items[i]->self.period > array_last(&out->paths)->weight.period);
	     i++) {
		add_paths(maker, *rows.items[i], out);
		array_sort(&out->paths, heaviest_path_first);
		out->paths.count = size_min(out->paths.count, SUMMARY_LENGTH);
	}
	array_free(&rows);
}

static bool is_summarized(const struct session *session, const struct event_profile *table)
{
	const struct event *event = session->recording->events.items[table->events.first];

	return session->wall.off_cpu || (!event_is_wait(event) && !event_is_waker(event));
}

static void add_functions_and_paths(const struct maker *maker)
{
	struct summary *summary = maker->summary;

	array_for_each (table, &maker->profile->events) {
		const uint32_t event = table->events.first;

		if (!is_summarized(maker->session, table))
			continue;
		array_push(&summary->events,
			   (struct event_summary){
				   session_event_name(maker->session, event),
				   event_counts_nanoseconds(
					   maker->session->recording->events.items[event]),
				   table->total, .functions = hottest(maker, &event, false) });
		if (event_has_stacks(maker->session->recording->events.items[event]))
			add_hottest_paths(maker, event, array_last(&summary->events));
	}
	summary->waits = hottest(maker, NULL, false);
	array_for_each (row, &maker->profile->rows)
		summary->waited += cause_of(row) ? row->self.period : 0;
}

static void add_lines(const struct maker *maker)
{
	struct event_summary *next = maker->summary->events.items;

	array_for_each (table, &maker->profile->events)
		if (is_summarized(maker->session, table))
			next++->lines = hottest(maker, &table->events.first, true);
}

bool summary_read(struct summary *summary, struct diagnosis *diagnosis, struct progress *progress,
		  struct error *error)
{
	struct session *session = diagnosis->session;
	struct profile_settings settings = { .sort = sort_order_of(BY_FUNCTION),
					     .graph = { .order = ORDER_CALLEE, .threshold = 0.5 },
					     .grouping = GROUPS_NONE,
					     .children = true,
					     .is_tidy = true,
					     .diagnosis = diagnosis };
	struct tally tally = { 0 };
	bool was_read = tally_samples(&tally, session, &settings, error);

	if (was_read) {
		struct profile *profile = profile_of_tally(&tally, session, &settings, progress);

		add_functions_and_paths(&(struct maker){ summary, session, profile });
		profile_free(profile);
		settings.sort = sort_order_of(BY_LINE);
		settings.graph.style = GRAPH_NONE;
		settings.children = false;
		profile = profile_of_tally(&tally, session, &settings, progress);
		add_lines(&(struct maker){ summary, session, profile });
		profile_free(profile);
		summary->findings = diagnosis_conclude(diagnosis);
	}
	tally_free(&tally);
	return was_read;
}

void summary_free(struct summary *summary)
{
	array_for_each (event, &summary->events) {
		array_free(&event->functions);
		array_free(&event->lines);
		array_free(&event->paths);
	}
	array_free(&summary->events);
	array_free(&summary->waits);
	findings_free(&summary->findings);
	arena_free(&summary->arena);
}
