#include "record/store/store.h"

#include "base/clock.h"
#include "binary/catalog/release.h"

#define SWEEP_INTERVAL_NS (50 * NS_PER_MS)
#define FLOODED_SWEEP_INTERVAL_NS (500 * NS_PER_MS)
#define SEARCH_INTERVAL_NS (10 * NS_PER_SECOND)
#define HASTE_LASTS_NS (2 * NS_PER_SECOND)

struct store {
	struct recording *recording;
	struct catalog *catalog;
	struct machine *machine;
	struct walker *walker;
	struct sideband sideband;
	struct languages languages;
	struct binary_list binaries;
	struct sample_store samples;
	struct waits waits; /* all zeroes unless they are recorded */
	struct command_lines command_lines; /* likewise */
	struct allocations allocations; /* likewise */
	uint64_t now, swept_at, searched_at;
	bool holds_descriptors; /* of binaries */
};

struct store *store_new(struct recording *recording, struct buffer *out,
			const struct store_settings *settings)
{
	struct store *store = allocate_zeroed(1, sizeof *store);

	store->recording = recording;
	store->catalog = catalog_new(&(struct catalog_settings){
		.buildid_dir = settings->buildid_dir, .live = true, .same_kernel_release = true });
	store->machine = machine_new(store->catalog, recording);
	store->walker = walker_new(recording->arch, settings->hints);
	store->binaries = (struct binary_list){
		store->machine, settings->lists_binaries ? recording : NULL,
		.cache = settings->buildid_dir ? cache_filler_new(settings->buildid_dir) : NULL
	};

	/* Stacks that are stored as they come may lead anywhere. */
	bool keeps_all = false;

	array_for_each (event, &recording->events)
		keeps_all |= event_has_stacks(*event) && !(*event)->resolved_chains;
	store->languages = (struct languages){
		recording, out, .context.hints = settings->hints ? &settings->hints->runtimes : NULL
	};
	store->sideband = (struct sideband){
		store->machine,
		recording,
		out,
		keeps_all || settings->takes_all_binaries ? &store->binaries : NULL,
		.code_logs = { store->machine, recording, out, .stores_all = keeps_all },
		.languages = &store->languages,
		.deferral.rates = settings->deferral,
	};
	store->samples = (struct sample_store){ recording,	     out,
						settings->max_stack, store->walker,
						&store->sideband,    .binaries = &store->binaries };
	sample_store_start(&store->samples);
	if (settings->off_cpu)
		store->waits = (struct waits){ &store->samples,
					       settings->off_cpu,
					       recording->events.items[settings->off_cpu->index],
					       recording_event_named(recording, RUN_QUEUE_EVENT),
					       recording_event_named(recording, WAKER_EVENT),
					       settings->shortest_kept_wait,
					       .wakers.machine = store->machine };
	if (settings->heap_feed)
		store->allocations =
			(struct allocations){ &store->samples, settings->heap_feed, settings->heap,
					      recording->events.items[settings->heap->index],
					      .live = recording_event_named(recording,
									    HEAP_LIVE_EVENT) };
	store->languages.context.stops_threads =
		settings->stops_threads ||
		(settings->heap && !settings->heap->index && !settings->off_cpu);
	if (settings->keeps_command_lines)
		store->command_lines = (struct command_lines){ recording, .out = out };
	return store;
}

struct catalog *store_catalog(const struct store *store)
{
	return store->catalog;
}

struct waits *store_waits(struct store *store)
{
	return &store->waits;
}

struct sample_store *store_samples(struct store *store)
{
	return &store->samples;
}

void store_sample(struct store *store, const struct sample *sample, const struct record *record)
{
	allocations_catch_up(&store->allocations, sample->time);
	if (sample->event == store->waits.opened)
		waits_add_sample(&store->waits, sample, record);
	else
		sample_store_add(&store->samples, sample, record);
}

void store_command_line(struct store *store, int32_t pid)
{
	if (store->command_lines.out)
		command_lines_add(&store->command_lines, pid, 0);
}

void store_start_file(struct store *store)
{
	store->recording->first_sample_time = store->recording->last_sample_time = 0;
	store->recording->late_code_names.count = 0;
	binary_list_restart(&store->binaries);
}

void store_repeat_state(struct store *store)
{
	sideband_restart(&store->sideband);
	languages_restart(&store->languages);
	array_for_each (process, &store->machine->processes)
		store_command_line(store, (*process)->pid);
}

void store_split_waits(struct store *store)
{
	uint64_t latest = store->recording->last_sample_time;

	waits_split(&store->waits, store->now > latest ? store->now : latest);
}

void store_end(struct store *store, uint64_t time)
{
	allocations_end(&store->allocations, time);
	waits_stop(&store->waits, time);
	store->sideband.code_logs.is_ending = true;
	/* The second turn applies what the first has read. */
	store_start_batch(store, time);
	store_start_batch(store, time);
}

void store_record(struct store *store, const struct record *record)
{
	struct record_origin origin;

	if (!record_decode_origin(record, &origin))
		return;
	allocations_add_record(&store->allocations, record);
	if (store->waits.opened)
		waits_add_record(&store->waits, record, &origin);
	if (store->command_lines.out)
		command_lines_add_record(&store->command_lines, record, &origin);
	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    !store->recording->events.items[record->event->index]->attr.context_switch)
		return;
	/* Mappings and the like come from an event of their own, which is not stored. */
	if (!recording_find_event(store->recording, origin.id))
		origin.id = store->recording->events.items[record->event->index]->ids.items[0];
	sideband_add_record(&store->sideband, record, &origin);
	if (record->type == PERF_RECORD_FORK)
		waits_add_fork(&store->waits, record);
}

struct sideband *store_sideband(struct store *store)
{
	return &store->sideband;
}

void store_command(struct store *store, int32_t pid, const char *name)
{
	sideband_add_name(&store->sideband, pid, pid, name);
	machine_thread(store->machine, pid, pid)->process->may_lack_memory = true;
}

uint64_t store_stack_pointer(const struct store *store, const struct sample *sample)
{
	return walker_stack_pointer(store->walker, sample);
}

void store_start_batch(struct store *store, uint64_t now)
{
	store->now = now;
	store->machine->era++;
	languages_start_batch(&store->languages, now);
	sideband_start_batch(&store->sideband, now);
}

void store_end_batch(struct store *store)
{
	allocations_end_batch(&store->allocations, store->now);
	waits_end_batch(&store->waits, store->now);
	if (store->now - store->swept_at <
	    (store_defers_mappings(store) ? FLOODED_SWEEP_INTERVAL_NS : SWEEP_INTERVAL_NS))
		return;
	store->swept_at = store->now;
	if (store->now - store->searched_at >= SEARCH_INTERVAL_NS) {
		store->searched_at = store->now;
		machine_end_vanished(store->machine);
		machine_forget_names(store->machine);
	}
	if (store->machine->has_ended_threads)
		machine_forget_ended(store->machine);
	store->holds_descriptors =
		release_unused_binaries(store->catalog, clock_ns(CLOCK_MONOTONIC));
}

enum store_haste store_haste(const struct store *store)
{
	const struct code_logs *logs = &store->sideband.code_logs;

	/* A perf map has no times, so those of its lines are only as good as the readings. */
	if (logs->replaced_at && store->now - logs->replaced_at < HASTE_LASTS_NS)
		return HASTE_GREAT;
	/* Generated code must be read while it is there, and files closed once they are not in use.
	 */
	return code_logs_need_watching(logs) ||
			       (store->holds_descriptors && store->machine->has_ended_threads &&
				!store_defers_mappings(store))
		       ? HASTE_SOME
		       : HASTE_NONE;
}

bool store_defers_mappings(const struct store *store)
{
	return deferral_is_on(&store->sideband.deferral, store->now);
}

uint64_t store_patience_ns(const struct store *store)
{
	return languages_patience_ns(&store->languages);
}

struct store_totals store_totals(const struct store *store)
{
	struct store_totals totals = sample_store_totals(&store->samples);

	totals.unsure_waits = store->waits.unsure;
	return totals;
}

void store_tell_of_runtimes(const struct store *store, const struct notices *notices)
{
	languages_tell_troubles(&store->languages, notices);
}

bool store_finish(struct store *store, struct error *error)
{
	bool cached = binary_list_finish(&store->binaries, error);

	store->languages.context.hints = NULL; /* BPF has gone by now */
	sideband_free(&store->sideband);
	allocations_free(&store->allocations);
	waits_free(&store->waits);
	command_lines_free(&store->command_lines);
	sample_store_free(&store->samples);
	walker_free(store->walker);
	machine_free(store->machine);
	languages_free(&store->languages);
	catalog_free(store->catalog);
	free(store);
	return cached;
}
