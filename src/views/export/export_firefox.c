/* The Gecko format, version 24, which the Firefox Profiler upgrades as it loads. */
#include "views/export/export.h"

#include "analysis/profile/frame_names.h"
#include "base/clock.h"
#include "views/text/json.h"

#include <math.h>
#include <stdio.h>

enum { MOST_WALL_SAMPLES = 2000 * 1000 };

struct track_sample {
	uint64_t time;
	uint32_t stack;
};

/* Each thread has tables of its own. */
struct track {
	const struct thread *thread;
	const char *comm; /* at its latest sample */
	const struct lane *lane; /* or NULL */
	uint64_t unsampled; /* by the wall clock, the time that no sample stands for yet */
	ARRAY(struct track_sample) samples;
	ARRAY(enum frame_category) categories; /* by frame */
	struct interner labels; /* one for each frame */
	uint32_t root, end; /* its stacks are the nodes between these */
};

struct exporter {
	struct stack_table *table;
	const struct timeline *timeline;
	uint64_t start;
	uint64_t interval; /* between samples by the wall clock; else 0 */
	ARRAY(struct track) tracks;
	struct map track_by_thread;
	struct prefix_tree stacks; /* of functions */
	ARRAY(struct frame_ref) functions; /* a frame of each */
	struct map function_by_frame;
	struct place_in_track {
		bool is_shown;
		uint32_t track, stack;
	} * by_entry;
};

static uint32_t frame_of(struct track *track, const struct locations *locations,
			 struct frame_ref ref)
{
	struct arena arena = { 0 };
	struct named_frame named = name_frame(locations, ref, &arena);
	/* The profiler takes this form apart again. */
	const char *label =
		*named.binary ? arena_format(&arena, "%s (in %s)", named.function, named.binary)
			      : named.function;
	uint32_t index = intern(&track->labels, label, strlen(label));

	if (index == track->categories.count)
		array_push(&track->categories, named.kind);
	arena_free(&arena);
	return index;
}

/* Turns the functions of its nodes into its own frames. */
static void number_frames(struct exporter *exporter, struct track *track)
{
	struct map frame_by_function = { 0 };

	for (uint32_t i = track->root + 1; i < track->end; i++) {
		uint32_t *function = &exporter->stacks.nodes.items[i].frame;
		uint32_t *frame = map_slot(&frame_by_function, *function, 0);

		if (*frame == MAP_ABSENT)
			*frame = frame_of(track, exporter->table->session->locations,
					  exporter->functions.items[*function]);
		*function = *frame;
	}
	map_free(&frame_by_function);
}

static uint32_t number_function(void *context, struct frame_ref frame)
{
	struct exporter *exporter = context;
	uint32_t *index = map_slot_of_function(&exporter->function_by_frame,
					       exporter->table->session->locations, frame);

	if (*index == MAP_ABSENT) {
		*index = (uint32_t)exporter->functions.count;
		array_push(&exporter->functions, frame);
	}
	return *index;
}

static uint32_t track_of(struct exporter *exporter, const struct thread *thread)
{
	uint32_t index = map_number(&exporter->track_by_thread, (uintptr_t)thread, 0,
				    exporter->tracks.count);

	if (index == exporter->tracks.count)
		array_push(&exporter->tracks, (struct track){ thread, .comm = thread->comm });
	return index;
}

static void merge_stacks(struct exporter *exporter)
{
	const struct stack_table *table = exporter->table;
	const struct tally *tally = &table->tally;
	uint32_t *tracks = allocate_zeroed(tally->contexts.values.count, sizeof *tracks);
	struct stack_mapper mapper = { tally, table->session, &exporter->stacks, number_function,
				       .context = exporter };

	array_for_each (entry, &table->shown)
		tracks[tally->entries.items[*entry].context] =
			track_of(exporter, stack_table_context(table, *entry)->thread);

	struct groups by_track = stack_table_group(table, tracks, exporter->tracks.count);

	for (uint32_t index = 0; index < exporter->tracks.count; index++) {
		struct track *track = &exporter->tracks.items[index];
		struct members entries = groups_at(&by_track, index);

		track->root = stack_mapper_add_root(&mapper, index);
		for (uint32_t i = 0; i < entries.count; i++) {
			uint32_t node = stack_mapper_map_entry(
				&mapper, &tally->entries.items[entries.items[i]]);

			exporter->by_entry[entries.items[i]] =
				(struct place_in_track){ true, index, node - track->root - 1 };
		}
		track->end = (uint32_t)exporter->stacks.nodes.count;
	}
	stack_mapper_free(&mapper);
	map_free(&exporter->stacks.by_parent);
	groups_free(&by_track);
	free(tracks);
}

static void begin_table(struct json *json, const char *name, const char *schema)
{
	json_begin_object(json, name);
	json_add_literal(json, "schema", schema);
	json_begin_list(json, "data");
}

static void end_table(struct json *json)
{
	json_end_list(json);
	json_end_object(json);
}

static void add_milliseconds(struct json *json, uint64_t ns)
{
	json_add_count(json, NULL, ns / NS_PER_MS);

	/* The point takes the place of a leading 1, which keeps the zeroes after it. */
	size_t point = json->out->count;

	buffer_add_decimal(json->out, NS_PER_MS + ns % NS_PER_MS, 0);
	json->out->items[point] = '.';
}

static void add_samples(struct json *json, const struct track *track)
{
	begin_table(json, "samples", "{\"stack\":0,\"time\":1,\"responsiveness\":2}");
	array_for_each (sample, &track->samples) {
		json_begin_list(json, NULL);
		json_add_count(json, NULL, sample->stack);
		add_milliseconds(json, sample->time);
		json_add_count(json, NULL, 0);
		json_end_list(json);
	}
	end_table(json);
}

static void add_frames_and_stacks(struct json *json, const struct exporter *exporter,
				  const struct track *track)
{
	begin_table(
		json, "frameTable",
		"{\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,\"implementation\":3,"
		"\"optimizations\":4,\"line\":5,\"column\":6,\"category\":7,\"subcategory\":8}");
	for (size_t frame = 0; frame < track->categories.count; frame++) {
		char row[64];

		snprintf(row, sizeof row, "[%zu,false,0,null,null,null,null,%d,0]", frame,
			 track->categories.items[frame]);
		json_add_literal(json, NULL, row);
	}
	end_table(json);
	begin_table(json, "stackTable", "{\"prefix\":0,\"frame\":1}");
	for (uint32_t i = track->root + 1; i < track->end; i++) {
		const struct prefix_node *node = &exporter->stacks.nodes.items[i];

		json_begin_list(json, NULL);
		if (node->parent == track->root)
			json_add_literal(json, NULL, "null");
		else
			json_add_count(json, NULL, node->parent - track->root - 1);
		json_add_count(json, NULL, node->frame);
		json_end_list(json);
	}
	end_table(json);
}

/* Their names go among the frames' labels, after those. */
static void add_markers(struct json *json, const struct exporter *exporter, struct track *track)
{
	enum { INTERVAL_PHASE = 1 };

	begin_table(
		json, "markers",
		"{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5}");
	for (size_t i = 0; track->lane && i < track->lane->waits.count; i++) {
		const struct span *wait = &track->lane->waits.items[i];
		struct arena arena = { 0 };
		const char *name =
			timeline_describe(exporter->timeline, wait->wait.cause, MAP_ABSENT, &arena);

		json_begin_list(json, NULL);
		json_add_count(json, NULL, intern(&track->labels, name, strlen(name)));
		add_milliseconds(json, wait->start - exporter->start);
		add_milliseconds(json, wait->end - exporter->start);
		json_add_count(json, NULL, INTERVAL_PHASE);
		json_add_count(json, NULL, CATEGORY_OFF_CPU);
		json_begin_object(json, NULL);
		json_add_text(json, "type", "Wait");
		json_add_text(json, "place",
			      timeline_describe(exporter->timeline, wait->wait.cause, wait->place,
						&arena));
		json_end_object(json);
		json_end_list(json);
		arena_free(&arena);
	}
	end_table(json);
}

static void add_track(struct json *json, const struct exporter *exporter, struct track *track)
{
	json_begin_object(json, NULL);
	json_add_integer(json, "pid", track->thread->pid);
	json_add_integer(json, "tid", track->thread->tid);
	json_add_text(json, "name", track->comm);
	if (track->lane && track->lane->command)
		json_add_text(json, "processName", track->lane->command);
	json_add_text(json, "processType", "default");
	json_add_count(json, "registerTime", 0);
	json_add_literal(json, "unregisterTime", "null");
	add_markers(json, exporter, track);
	add_samples(json, track);
	add_frames_and_stacks(json, exporter, track);
	json_begin_list(json, "stringTable");
	array_for_each (label, &track->labels.values)
		json_add_text(json, NULL, label->bytes);
	json_end_list(json);
	json_end_object(json);
}

static void free_track(struct track *track)
{
	array_free(&track->samples);
	array_free(&track->categories);
	interner_free(&track->labels);
}

static double milliseconds_between_samples(const struct stack_table *table)
{
	const struct event *event =
		table->shown.count
			? table->session->recording->events
				  .items[stack_table_context(table, *table->shown.items)->event]
			: NULL;

	if (event && event->attr.freq && event->attr.sample_freq)
		return 1000 / (double)event->attr.sample_freq;
	return event && event_counts_nanoseconds(event) && event->attr.sample_period > 1
		       ? (double)event->attr.sample_period / NS_PER_MS
		       : 1;
}

static void add_meta(struct json *json, const struct exporter *exporter)
{
	static const char *const categories[CATEGORY_COUNT][2] = {
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
		[CATEGORY_INLINED] = { "Inlined", "green" },
		[CATEGORY_JIT] = { "JIT", "purple" },
		[CATEGORY_OFF_CPU] = { "Off-CPU", "blue" },
		[CATEGORY_CUT] = { "Other", "grey" }, /* it needs a grey one */
		[CATEGORY_PYTHON] = { "Python", "lightblue" },
		[CATEGORY_JAVA] = { "Java", "brown" },
		[CATEGORY_JAVASCRIPT] = { "JavaScript", "magenta" },
	};
	static const char *const constants[][2] = {
		{ "version", "24" },
		{ "product", "\"plumb\"" },
		{ "startTime", "0" },
		{ "shutdownTime", "null" },
		{ "processType", "0" },
		{ "stackwalk", "1" },
		{ "debug", "0" },
		{ "gcpoison", "0" },
		{ "asyncstack", "0" },
		{ "presymbolicated", "true" },
		{ "markerSchema",
		  "[{\"name\":\"Wait\",\"chartLabel\":\"{marker.data.place}\","
		  "\"tableLabel\":\"{marker.data.place}\","
		  "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
		  "\"data\":[{\"key\":\"place\",\"label\":\"Wait\",\"format\":\"string\"}]}]" },
	};

	json_begin_object(json, "meta");
	for (size_t i = 0; i < COUNT_OF(constants); i++)
		json_add_literal(json, constants[i][0], constants[i][1]);
	json_add_real(json, "interval",
		      exporter->interval ? (double)exporter->interval / NS_PER_MS
					 : milliseconds_between_samples(exporter->table));
	json_begin_list(json, "categories");
	for (size_t kind = 0; kind < CATEGORY_COUNT; kind++) {
		json_begin_object(json, NULL);
		json_add_text(json, "name", categories[kind][0]);
		json_add_text(json, "color", categories[kind][1]);
		json_add_literal(json, "subcategories", "[\"Other\"]");
		json_end_object(json);
	}
	json_end_list(json);
	json_end_object(json);
}

static uint64_t length_of(const struct timed_sample *sample)
{
	return sample->is_wait && sample->period <= sample->time ? sample->period : 0;
}

static void choose_times(struct exporter *exporter)
{
	const struct stack_table *table = exporter->table;
	double all = 0;

	exporter->start = exporter->timeline->lanes.count ? exporter->timeline->start : UINT64_MAX;
	array_for_each (sample, &table->tally.timeline) {
		if (sample->time - length_of(sample) < exporter->start)
			exporter->start = sample->time - length_of(sample);
		all += (double)sample->period;
	}
	if (table->session->wall.off_cpu)
		exporter->interval = (uint64_t)fmax(all / MOST_WALL_SAMPLES, NS_PER_MS / 4.0);
}

/* The format has no weights, so a sample is repeated, and a wait is sampled while it lasts. */
static void add_sample(struct exporter *exporter, const struct timed_sample *sample)
{
	struct place_in_track place = exporter->by_entry[sample->entry];

	if (!place.is_shown)
		return;

	struct track *track = &exporter->tracks.items[place.track];
	uint64_t count = sample->ticks, step = length_of(sample) ? exporter->interval : 0;

	track->comm = stack_table_context(exporter->table, sample->entry)->comm;
	if (exporter->interval) {
		track->unsampled += sample->period;
		count = track->unsampled / exporter->interval;
		track->unsampled %= exporter->interval;
	}
	while (count--)
		array_push(&track->samples,
			   (struct track_sample){ sample->time - count * step - exporter->start,
						  place.stack });
}

void export_firefox(struct relay *out, struct stack_table *table, const struct timeline *timeline)
{
	struct exporter exporter = { table, .timeline = timeline };
	struct json json = json_to_relay(out);

	exporter.by_entry = allocate_zeroed(table->tally.entries.count, sizeof *exporter.by_entry);
	array_reserve(&exporter.tracks, table->tally.contexts.values.count + timeline->lanes.count);
	merge_stacks(&exporter);
	array_for_each (lane, &timeline->lanes)
		exporter.tracks.items[track_of(&exporter, lane->thread)].lane = lane;
	choose_times(&exporter);
	array_for_each (sample, &table->tally.timeline)
		add_sample(&exporter, sample);
	json_begin_object(&json, NULL);
	add_meta(&json, &exporter);
	json_add_literal(&json, "libs", "[]");
	json_add_literal(&json, "processes", "[]");
	json_add_literal(&json, "pausedRanges", "[]");
	json_begin_list(&json, "threads");
	array_for_each (track, &exporter.tracks) {
		number_frames(&exporter, track);
		add_track(&json, &exporter, track);
		free_track(track);
	}
	json_end_list(&json);
	json_end_object(&json);
	buffer_add_text(&out->filling, "\n");
	array_free(&exporter.tracks);
	map_free(&exporter.track_by_thread);
	prefix_tree_free(&exporter.stacks);
	array_free(&exporter.functions);
	map_free(&exporter.function_by_frame);
	free(exporter.by_entry);
}
