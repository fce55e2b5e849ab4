#include "record/store/languages.h"

#include "base/clock.h"
#include "capture/host/tasks.h"
#include "machine/walker/walker.h"
#include "perfdata/runtime_status.h"

/* A process that ends takes with it at most this part of its life's new names. */
enum { PART_OF_LIFE = 24 };

void languages_start_batch(struct languages *languages, uint64_t now)
{
	languages->now = now;
	languages->context.era++;
	languages->context.age = now / (2 * NS_PER_SECOND);
}

static bool describe(const struct mapping *mapping, struct loaded_binary *loaded)
{
	return mapping && loaded_binary_at(mapping->binary, mapping->start + mapping->to_offset,
					   mapping->start, loaded);
}

void languages_add_mapping(struct languages *languages, struct process *process, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&process->mappings, address);
	struct attachment attachment = { .pid = process->pid, .time = languages->now };

	if (!mapping || !runtimes_would_attach(&process->runtimes, mapping->binary) ||
	    !describe(mapping, &attachment.binary))
		return;
	/* The kernel loads the program below its libraries. */
	describe(mappings_overlapping(&process->mappings, 0, UINT64_MAX), &attachment.program);
	runtimes_attach(&process->runtimes, &languages->context, &attachment);

	struct program_place place;

	if (tasks_read_program_place(process->pid, &place))
		runtimes_publish(&process->runtimes,
				 image_key(place.start_stack, place.start_code, place.end_code));
}

static struct recorded_runtime as_recorded(const struct listed_runtime *listed)
{
	return (struct recorded_runtime){ listed->language, listed->status, listed->version };
}

static void store_runtime(struct languages *languages, const struct listed_runtime *listed)
{
	const struct recorded_runtime runtime = as_recorded(listed);

	recorded_runtime_encode(languages->recording, languages->out, &runtime);
}

static void list_runtime(struct languages *languages, const struct runtime *runtime,
			 enum language language, bool has_copies)
{
	struct listed_runtime listed = { .language = language, .status = runtime->status };
	size_t known = languages->listed.values.count;

	if (!has_copies && listed.status != RUNTIME_UNKNOWN_BUILD)
		listed.status = RUNTIME_NEEDS_COPIES;
	memcpy(listed.version, runtime->version,
	       strnlen(runtime->version, sizeof listed.version - 1));
	if (intern(&languages->listed, &listed, sizeof listed) == known)
		store_runtime(languages, &listed);
}

void languages_note_sample(struct languages *languages, const struct process *process,
			   const struct sample *sample, bool is_unwound)
{
	const struct walk_report *report = sample->separate_copy.report;

	if (!process->runtimes.has_any || !event_has_stacks(sample->event))
		return;
	if (report && !report->has_runtime_hint && !report->program_is_gone)
		runtimes_publish(&process->runtimes, report->image);
	places_store(&languages->context.places, languages->recording, languages->out);
	for (enum language language = 0; language < LANGUAGE_COUNT; language++) {
		const struct runtime *runtime = process->runtimes.by_language[language];

		if (!runtime)
			continue;
		list_runtime(languages, runtime, language,
			     is_unwound && walker_can_read_languages(sample));
		if (runtime->type->leave_frame && runtime->attached_at > languages->youngest)
			languages->youngest = runtime->attached_at;
	}
}

uint64_t languages_patience_ns(const struct languages *languages)
{
	return languages->youngest ? (languages->now - languages->youngest) / PART_OF_LIFE
				   : UINT64_MAX;
}

void languages_tell_troubles(const struct languages *languages, const struct notices *notices)
{
	struct arena arena = { 0 };

	array_for_each (stored, &languages->listed.values) {
		const struct recorded_runtime runtime = as_recorded(stored->bytes);

		if (runtime.status == RUNTIME_READ || runtime.status == RUNTIME_NEEDS_COPIES)
			continue;

		struct runtime_trouble trouble = runtime_trouble_of(&runtime, &arena);

		notify(notices, "%s\n  %s", trouble.fault, trouble.remedy);
	}
	arena_free(&arena);
}

void languages_restart(struct languages *languages)
{
	struct places *places = &languages->context.places;

	places->functions_stored = places->places_stored = 0;
	places_store(places, languages->recording, languages->out);
	array_for_each (listed, &languages->listed.values)
		store_runtime(languages, listed->bytes);
}

void languages_free(struct languages *languages)
{
	runtime_context_free(&languages->context);
	interner_free(&languages->listed);
}
