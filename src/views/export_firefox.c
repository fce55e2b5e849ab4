/* The Gecko format, version 24, which the Firefox Profiler upgrades as it loads. */
#include "views/export.h"

#include "base/clock.h"
#include "profile/frame_names.h"
#include "profile/prefix_tree.h"
#include "views/json_text.h"

#include <inttypes.h>

/* Each thread has tables of its own. */
struct track {
	const struct sample_context *context; /* of its latest sample */
	struct buffer samples, frames;
	struct interner labels; /* one for each frame */
	struct map frame_by_ref;
	struct prefix_tree stacks;
};

struct exporter {
	struct stack_table *table;
	ARRAY(struct track) tracks;
	struct map track_by_thread;
	struct place_in_track {
		bool is_shown;
		uint32_t track, stack;
	} * by_entry;
};

static uint32_t frame_of(struct track *track, const struct locations *locations,
			 struct frame_ref ref)
{
	uint32_t *index = map_slot(&track->frame_by_ref, ref.location, ref.depth);
	size_t known = track->labels.values.count;
	struct arena arena = { 0 };

	if (*index != MAP_ABSENT)
		return *index;

	struct named_frame named = name_frame(locations, ref, &arena);
	/* The profiler takes this form apart again. */
	const char *label =
		*named.binary ? arena_format(&arena, "%s (in %s)", named.function, named.binary)
			      : named.function;

	*index = intern(&track->labels, label, strlen(label));
	if (*index == known)
		buffer_format(&track->frames, "%s[%u,false,0,null,null,null,null,%d,0]",
			      known ? "," : "", *index, named.kind);
	arena_free(&arena);
	return *index;
}

static void place_entry(struct exporter *exporter, uint32_t entry)
{
	const struct sample_context *context = stack_table_context(exporter->table, entry);
	const struct frame_refs *frames = stack_table_frames(exporter->table, entry);
	uint32_t index = map_number(&exporter->track_by_thread, (uintptr_t)context->thread, 0,
				    exporter->tracks.count);
	uint32_t stack = NO_PARENT;

	if (index == exporter->tracks.count)
		array_push(&exporter->tracks, (struct track){ .context = context });

	struct track *track = &exporter->tracks.items[index];

	for (size_t i = frames->count; i--;)
		stack = prefix_tree_child(
			&track->stacks, stack,
			frame_of(track, exporter->table->session->locations, frames->items[i]));
	exporter->by_entry[entry] = (struct place_in_track){ true, index, stack };
}

static void add_track(struct buffer *out, struct track *track)
{
	const struct thread *thread = track->context->thread;

	json_separate(out);
	buffer_format(out, "{\"pid\":%d,\"tid\":%d,\"name\":", thread->pid, thread->tid);
	json_add_text(out, track->context->comm);
	buffer_add_text(
		out,
		",\"processType\":\"default\",\"registerTime\":0,\"unregisterTime\":null,"
		"\"markers\":{\"schema\":{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5},\"data\":[]},"
		"\"samples\":{\"schema\":{\"stack\":0,\"time\":1,\"responsiveness\":2},\"data\":[");
	buffer_add(out, track->samples.items, track->samples.count);
	buffer_add_text(
		out,
		"]},\"frameTable\":{\"schema\":{\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,"
		"\"implementation\":3,\"optimizations\":4,\"line\":5,\"column\":6,\"category\":7,\"subcategory\":8},\"data\":[");
	buffer_add(out, track->frames.items, track->frames.count);
	buffer_add_text(out, "]},\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},\"data\":[");
	array_for_each (node, &track->stacks.nodes) {
		json_separate(out);
		if (node->parent == NO_PARENT)
			buffer_format(out, "[null,%u]", node->frame);
		else
			buffer_format(out, "[%u,%u]", node->parent, node->frame);
	}
	buffer_add_text(out, "]},\"stringTable\":[");
	array_for_each (label, &track->labels.values) {
		json_separate(out);
		json_add_text(out, label->bytes);
	}
	buffer_add_text(out, "]}");
}

static void free_track(struct track *track)
{
	array_free(&track->samples);
	array_free(&track->frames);
	interner_free(&track->labels);
	map_free(&track->frame_by_ref);
	prefix_tree_free(&track->stacks);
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

static void add_meta(struct buffer *out, const struct stack_table *table)
{
	static const char *const categories[CATEGORY_COUNT][2] = {
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
		[CATEGORY_INLINED] = { "Inlined", "green" },
		[CATEGORY_JIT] = { "JIT", "purple" },
		[CATEGORY_OFF_CPU] = { "Off-CPU", "blue" },
		[CATEGORY_CUT] = { "Other", "grey" }, /* it needs a grey one */
	};

	buffer_format(
		out,
		"\"meta\":{\"version\":24,\"product\":\"plumb\",\"interval\":%f,\"startTime\":0,\"shutdownTime\":null,"
		"\"processType\":0,\"stackwalk\":1,\"debug\":0,\"gcpoison\":0,\"asyncstack\":0,\"presymbolicated\":true,"
		"\"markerSchema\":[],\"categories\":[",
		milliseconds_between_samples(table));
	for (size_t kind = 0; kind < CATEGORY_COUNT; kind++)
		buffer_format(out,
			      "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      kind ? "," : "", categories[kind][0], categories[kind][1]);
	buffer_add_text(out, "]}");
}

void export_firefox(struct buffer *out, struct stack_table *table)
{
	struct exporter exporter = { .table = table };
	uint64_t start = UINT64_MAX;

	exporter.by_entry = allocate_zeroed(table->tally.entries.count, sizeof *exporter.by_entry);
	array_reserve(&exporter.tracks, table->tally.contexts.values.count);
	array_for_each (entry, &table->shown)
		place_entry(&exporter, *entry);
	array_for_each (sample, &table->tally.timeline)
		start = sample->time < start ? sample->time : start;
	array_for_each (sample, &table->tally.timeline) {
		struct place_in_track place = exporter.by_entry[sample->entry];
		uint64_t time = sample->time - start;

		if (!place.is_shown)
			continue;

		struct track *track = &exporter.tracks.items[place.track];

		track->context = stack_table_context(table, sample->entry);
		for (uint32_t tick = 0; tick < sample->ticks;
		     tick++) /* the format has no weights */
			buffer_format(&track->samples, "%s[%u,%" PRIu64 ".%06" PRIu64 ",0]",
				      track->samples.count ? "," : "", place.stack,
				      time / NS_PER_MS, time % NS_PER_MS);
	}
	buffer_add_text(out, "{");
	add_meta(out, table);
	buffer_add_text(out, ",\"libs\":[],\"processes\":[],\"pausedRanges\":[],\"threads\":[");
	array_for_each (track, &exporter.tracks) {
		add_track(out, track);
		free_track(track);
	}
	buffer_add_text(out, "]}\n");
	array_free(&exporter.tracks);
	map_free(&exporter.track_by_thread);
	free(exporter.by_entry);
}
