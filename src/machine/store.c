#include "machine/store.h"

#include "binary/cache_filler.h"
#include "machine/used_binaries.h"
#include "machine/waits.h"

#include <stdio.h>

enum { EXITS_BETWEEN_SWEEPS = 1024 };

struct event_totals {
	uint64_t samples;
	double period, period_by_stop[STOP_REASON_COUNT];
};

struct store {
	struct recording *recording;
	struct buffer *out;
	const uint64_t *max_stack;
	struct catalog *catalog;
	struct machine *machine;
	struct walker *walker;
	bool keeps_all_binaries; /* stacks that are stored as they come may lead into any */
	struct cache_filler *cache; /* may be NULL */
	struct used_binaries used;
	const struct event *off_cpu; /* or NULL */
	struct waits waits;
	uint64_t exits;
	struct store_totals totals;
	struct event_totals *by_event;
};

static void keep(void *context, struct binary *binary)
{
	struct store *store = context;

	if (!binary->build_id.size)
		return;
	recording_list_binary(store->recording, binary);
	if (store->cache)
		cache_filler_add(store->cache, binary);
}

struct store *store_new(struct recording *recording, struct buffer *out,
			const struct store_settings *settings)
{
	struct store *store = allocate_zeroed(1, sizeof *store);

	store->recording = recording;
	store->out = out;
	store->by_event = allocate_zeroed(recording->events.count, sizeof *store->by_event);
	store->max_stack = settings->max_stack;
	store->catalog = catalog_new(&(struct catalog_settings){
		.buildid_dir = settings->buildid_dir, .live = true, .same_kernel_release = true });
	store->machine = machine_new(store->catalog, recording);
	store->walker = walker_new(recording->arch, settings->hints);
	store->used =
		(struct used_binaries){ .machine = store->machine, .take = keep, .context = store };
	array_for_each (event, &recording->events) {
		store->keeps_all_binaries |= event_has_stacks(*event) && !(*event)->resolved_chains;
		if (event_is_off_cpu(*event))
			store->off_cpu = *event;
	}
	if (settings->buildid_dir)
		store->cache = cache_filler_new(settings->buildid_dir);
	return store;
}

struct catalog *store_catalog(const struct store *store)
{
	return store->catalog;
}

static void note_time(struct recording *recording, uint64_t time)
{
	if (!recording->first_sample_time || time < recording->first_sample_time)
		recording->first_sample_time = time;
	if (time > recording->last_sample_time)
		recording->last_sample_time = time;
}

static void count_sample(struct store *store, const struct event *event, uint64_t time,
			 uint64_t period, enum stop_reason stop)
{
	struct event_totals *totals = &store->by_event[event->index];

	totals->samples++;
	totals->period += (double)period;
	totals->period_by_stop[stop] += (double)period;
	store->totals.samples++;
	store->totals.stacks_by_stop[stop]++;
	note_time(store->recording, time);
}

static enum stop_reason encode_unwound(struct store *store, struct buffer *out,
				       const struct sample *sample, struct process *process)
{
	uint64_t most = store->max_stack[sample->event->index];
	size_t room = walker_room(sample);
	struct walked_stack stack = walker_walk(store->walker, sample, process,
						most && most < room ? (size_t)most : room);

	used_binaries_add_stack(&store->used, process, &stack);
	walker_encode_sample(store->walker, out, sample, &stack);
	return stack.stop;
}

/* `record` is NULL for a sample that the kernel did not write. */
static enum stop_reason encode_sample(struct store *store, struct buffer *out,
				      const struct sample *sample, const struct record *record)
{
	struct process *process = machine_thread(store->machine, sample->pid, sample->tid)->process;
	const struct event *stored = store->recording->events.items[sample->event->index];
	size_t start = out->count;
	enum stop_reason stop = STOP_UNKNOWN;

	used_binaries_add_sample(&store->used, process, sample);
	if (stored->resolved_chains || !record)
		stop = encode_unwound(store, out, sample, process);
	else
		record_copy(out, record);
	if (sample_stride(sample) > 1)
		sample_set_period(out, start, &stored->attr, sample->period);
	/* An event has an id for each thread and CPU, more than a pipe's header holds. One is
	 * stored. */
	if (stored->ids.count == 1)
		buffer_set_u64(out, start + RECORD_HEADER_SIZE, stored->ids.items[0]);
	return stop;
}

void store_sample(struct store *store, const struct sample *sample, const struct record *record)
{
	if (!store->off_cpu || sample->event->index != store->off_cpu->index) {
		store->totals.skipped_ticks += sample_stride(sample) - 1;
		count_sample(store, sample->event, sample->time, sample->period,
			     encode_sample(store, store->out, sample, record));
		return;
	}

	struct wait *wait = waits_begin(&store->waits, sample);

	if (wait)
		wait->stop = encode_sample(store, &wait->record, sample, record);
}

void store_blocked_thread(struct store *store, const struct event *opened,
			  const struct record_origin *origin, uint64_t pc,
			  const struct memory_span *stack)
{
	struct buffer fields = { 0 };
	uint64_t values[2];
	struct sample sample = { .event = opened,
				 .misc = PERF_RECORD_MISC_USER,
				 .pid = origin->pid,
				 .tid = origin->tid,
				 .ip = pc,
				 .time = origin->time,
				 .separate_copy = {
					 .was_tried = true, .pieces = stack, .count = 1 } };

	if (!store->off_cpu->resolved_chains ||
	    !walker_make_registers(store->walker, stack->start, pc, values, &sample.user_registers))
		return;
	sample_encode_first_fields(&fields, &sample);
	sample.before_chain = cursor_over(fields.items, fields.count, false);
	store_sample(store, &sample, NULL);
	array_free(&fields);
}

/* It has the time of its end, so that records stay in time order. */
static void store_wait(struct store *store, struct wait *wait, uint64_t end)
{
	size_t start = store->out->count;

	buffer_add(store->out, wait->record.items, wait->record.count);
	sample_set_time(store->out, start, &store->off_cpu->attr, end);
	sample_set_period(store->out, start, &store->off_cpu->attr, end - wait->since);
	count_sample(store, store->off_cpu, end, end - wait->since, wait->stop);
	wait->record.count = 0;
}

void store_end_waits(struct store *store, uint64_t time)
{
	array_for_each (wait, &store->waits.by_thread)
		if (waits_has_lasted(&store->waits, wait, time))
			store_wait(store, wait, time);
	store->totals.unsure_waits = store->waits.unsure;
}

static void add_mapping(struct store *store, struct mapped_file file,
			const struct record_origin *origin)
{
	const struct event *event = store->recording->events.items[0];
	struct binary *binary = machine_map(store->machine, &file);

	if (binary)
		file.build_id = binary->build_id;
	if (store->keeps_all_binaries)
		used_binaries_add(&store->used, binary);
	record_encode_mmap(store->out, event, &file, origin);
}

void store_record(struct store *store, const struct record *record)
{
	struct record_origin origin;
	struct mapped_file file;

	if (!record_decode_origin(record, &origin))
		return;

	struct wait *ended = store->off_cpu ? waits_add_record(&store->waits, record) : NULL;

	if (ended)
		store_wait(store, ended, origin.time);
	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return;
	/* Mappings and the like come from an event of their own, which is not stored. */
	if (!recording_find_event(store->recording, origin.id))
		origin.id = store->recording->events.items[record->event->index]->ids.items[0];
	if (record->type == PERF_RECORD_EXIT && ++store->exits % EXITS_BETWEEN_SWEEPS == 0)
		machine_forget_ended(store->machine);
	if (record->type == PERF_RECORD_MMAP2 && record_decode_mmap(record, &file))
		add_mapping(store, file, &origin);
	else if (machine_apply(store->machine, record))
		record_encode_copy(store->out, record, &origin);
}

static struct record_origin origin_before_all(const struct store *store)
{
	return (struct record_origin){ .id = store->recording->events.items[0]->ids.items[0] };
}

void store_mapping(struct store *store, const struct mapped_file *file)
{
	struct record_origin origin = origin_before_all(store);

	add_mapping(store, *file, &origin);
}

void store_name(struct store *store, int32_t pid, int32_t tid, const char *name)
{
	struct record_origin origin = origin_before_all(store);
	char comm[16]; /* as the kernel keeps it */

	snprintf(comm, sizeof comm, "%s", name);
	record_encode_comm(store->out, store->recording->events.items[0],
			   &(struct comm_record){ .pid = pid, .tid = tid, .name = comm }, &origin);
}

void store_command(struct store *store, int32_t pid, const char *name)
{
	store_name(store, pid, pid, name);
	machine_thread(store->machine, pid, pid)->process->may_be_in_exec = true;
}

uint64_t store_stack_pointer(const struct store *store, const struct sample *sample)
{
	return walker_stack_pointer(store->walker, sample);
}

void store_start_batch(struct store *store)
{
	store->machine->era++;
}

struct store_totals store_totals(const struct store *store)
{
	struct store_totals totals = store->totals;

	for (size_t i = 0; i < store->recording->events.count; i++) {
		const struct event_totals *event = &store->by_event[i];

		for (size_t stop = 0; event->period > 0 && stop < STOP_REASON_COUNT; stop++)
			totals.weight_by_stop[stop] += event->period_by_stop[stop] / event->period *
						       (double)event->samples;
	}
	return totals;
}

bool store_finish(struct store *store, struct error *error)
{
	bool cached = !store->cache || cache_filler_finish(store->cache, error);

	used_binaries_free(&store->used);
	waits_free(&store->waits);
	walker_free(store->walker);
	machine_free(store->machine);
	catalog_free(store->catalog);
	free(store->by_event);
	free(store);
	return cached;
}
