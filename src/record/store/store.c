#include "record/store/store.h"

#include "base/clock.h"
#include "binary/catalog/release.h"
#include "record/encode/sample_encoder.h"
#include "record/store/waits.h"

#define SWEEP_INTERVAL_NS (50 * NS_PER_MS)
#define SEARCH_INTERVAL_NS (10 * NS_PER_SECOND)
#define HASTE_LASTS_NS (2 * NS_PER_SECOND)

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
	struct sideband sideband;
	struct languages languages;
	struct binary_list binaries;
	struct sample_encoder encoder;
	bool knows_mappings; /* of the sample that is being stored */
	const struct event *off_cpu, *run_queue; /* or NULL */
	const struct event *off_cpu_as_opened; /* NULL until waits have started */
	uint64_t waits_started_at;
	struct waits waits;
	uint64_t now, swept_at, searched_at;
	bool holds_descriptors; /* of binaries */
	struct store_totals totals;
	struct event_totals *by_event;
};

/* Stores the names that a reader needs ahead of the sample. */
static void inspect_stack(void *context, const struct sample *sample, struct process *process,
			  struct walked_stack *stack)
{
	struct store *store = context;
	struct code_logs *logs = &store->sideband.code_logs;

	if (!store->knows_mappings && stop_reason_is_cut(stack->stop) &&
	    stack->stop != STOP_DEPTH_LIMIT)
		stack->stop = STOP_MAPPINGS_UNKNOWN;
	languages_note_sample(
		&store->languages, process, sample,
		store->recording->events.items[sample->event->index]->resolved_chains);
	if (!logs->all.count)
		return;
	code_logs_note_frames(logs, process, sample->time, &sample->ip, 1);
	code_logs_note_frames(logs, process, sample->time, stack->user, stack->user_count);
	for (struct cursor branches = sample->branches; branches.left;) {
		struct branch branch = branch_next(&branches);

		code_logs_note_frames(logs, process, sample->time,
				      (uint64_t[]){ branch.from, branch.to }, 2);
	}
}

static void store_wait(void *context, const struct wait *wait, uint64_t end);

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
	store->binaries = (struct binary_list){
		store->machine, settings->lists_binaries ? recording : NULL,
		.cache = settings->buildid_dir ? cache_filler_new(settings->buildid_dir) : NULL
	};
	store->encoder = (struct sample_encoder){ store->machine, store->walker, &store->binaries,
						  inspect_stack, store };
	store->waits = (struct waits){ .take = store_wait, .context = store };

	/* Stacks that are stored as they come may lead anywhere. */
	bool keeps_all = false;

	array_for_each (event, &recording->events) {
		keeps_all |= event_has_stacks(*event) && !(*event)->resolved_chains;
		if (event_is_off_cpu(*event))
			store->off_cpu = *event;
		else if (store->off_cpu && event_is_run_queue(*event))
			store->run_queue = *event;
	}
	store->off_cpu = store->run_queue ? store->off_cpu : NULL;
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
	};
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

/* `record` is NULL for a sample that the kernel did not write. */
static enum stop_reason encode_sample(struct store *store, struct buffer *out,
				      const struct sample *sample, const struct record *record)
{
	struct process *process = machine_thread(store->machine, sample->pid, sample->tid)->process;
	const struct event *stored = store->recording->events.items[sample->event->index];
	const struct sample_form form = { .is_unwound = stored->resolved_chains || !record,
					  .most_frames = store->max_stack[sample->event->index] };

	store->knows_mappings = sideband_prepare_for(&store->sideband, process, sample->time);

	struct encoded_sample encoded =
		sample_encoder_add(&store->encoder, out, sample, record, form);

	if (sample_stride(sample) > 1)
		sample_set_period(out, encoded.start, &stored->attr, sample->period);
	/* An event has an id for each thread and CPU, more than a pipe's header holds. One is
	 * stored. */
	if (stored->ids.count == 1)
		buffer_set_u64(out, encoded.start + RECORD_HEADER_SIZE, stored->ids.items[0]);
	return encoded.stop;
}

void store_sample(struct store *store, const struct sample *sample, const struct record *record)
{
	runtime_context_take_notes(&store->languages.context, sample->separate_copy.lasting_notes);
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

void store_start_waits(struct store *store, const struct event *opened, uint64_t time)
{
	store->off_cpu_as_opened = store->off_cpu->resolved_chains ? opened : NULL;
	store->waits_started_at = time;
}

void store_stop_waits(struct store *store, uint64_t time)
{
	waits_end_all(&store->waits, time);
	store->off_cpu_as_opened = NULL;
}

/* For a sample that the kernel did not write. Returns its wait, or NULL. */
static struct wait *synthesize_wait(struct store *store, struct sample sample)
{
	struct buffer fields = { 0 };

	sample.event = store->off_cpu_as_opened;

	struct wait *wait = waits_begin(&store->waits, &sample);

	sample_encode_first_fields(&fields, &sample);
	sample.before_chain = cursor_over(fields.items, fields.count, false);
	if (wait)
		wait->stop = encode_sample(store, &wait->record, &sample, NULL);
	array_free(&fields);
	return wait;
}

/* If it has run since it was looked at, the record of that is older than `time`, and ends this. */
void store_waiting_thread(struct store *store, const struct waiting_thread *thread, uint64_t time)
{
	struct sample sample = { .misc = PERF_RECORD_MISC_USER,
				 .pid = thread->pid,
				 .tid = thread->tid,
				 .ip = thread->pc,
				 .time = time };
	struct buffer stack = { 0 }, chain = { 0 }, notes = { 0 };
	uint64_t values[2];

	if (!store->off_cpu_as_opened ||
	    !(thread->has_registers
		      ? walker_take_registers(store->walker, thread->is_32_bit, thread->registers,
					      COUNT_OF(thread->registers), &sample.user_registers)
		      : walker_make_registers(store->walker, thread->sp, thread->pc, values,
					      &sample.user_registers)))
		return;
	if (thread->kernel_frame_count) {
		sample.misc = PERF_RECORD_MISC_KERNEL;
		sample.ip = *thread->kernel_frames;
		buffer_add_words(&chain, thread->kernel_frames, thread->kernel_frame_count);
		sample.chain = cursor_over(chain.items, chain.count, false);
	}

	uint64_t sp = walker_stack_pointer(store->walker, &sample);

	tasks_read_stack(thread->tid, sp, &stack);
	runtimes_note_waiting_thread(
		&machine_thread(store->machine, thread->pid, thread->tid)->process->runtimes,
		thread->tid, thread->thread_pointer, &notes);
	sample.separate_copy =
		(struct separate_copy){ .was_tried = true,
					.pieces = &(struct memory_span){ sp, stack.items,
									 stack.count },
					.count = 1,
					.notes = cursor_over(notes.items, notes.count, false) };

	struct wait *wait = synthesize_wait(store, sample);

	if (wait)
		wait->is_runnable = thread->is_runnable;
	array_free(&stack);
	array_free(&chain);
	array_free(&notes);
}

static void begin_first_wait(struct store *store, const struct record *fork)
{
	struct task_record task;

	if (!store->off_cpu_as_opened || fork->time < store->waits_started_at ||
	    !record_decode_task(fork, &task))
		return;

	/* With a copy but no registers, it has a whole stack of no frames. */
	struct wait *wait =
		synthesize_wait(store, (struct sample){ .misc = PERF_RECORD_MISC_KERNEL,
							.pid = task.pid,
							.tid = task.tid,
							.time = fork->time,
							.separate_copy.was_tried = true });

	if (wait)
		wait->is_runnable = wait->is_new = true;
}

/* It has the time of its end, so that records stay in time order. */
static void store_wait(void *context, const struct wait *wait, uint64_t end)
{
	struct store *store = context;
	const struct event *event = wait->is_runnable ? store->run_queue : store->off_cpu;
	size_t start = store->out->count;

	buffer_add(store->out, wait->record.items, wait->record.count);
	buffer_set_u64(store->out, start + RECORD_HEADER_SIZE, event->ids.items[0]);
	sample_set_time(store->out, start, &event->attr, end);
	sample_set_period(store->out, start, &event->attr, end - wait->since);
	count_sample(store, event, end, end - wait->since, wait->stop);
	note_time(store->recording, wait->since);
}

void store_wakeup(struct store *store, int32_t tid, uint64_t time)
{
	waits_add_wakeup(&store->waits, tid, time);
}

void store_restart(struct store *store)
{
	store->recording->first_sample_time = store->recording->last_sample_time = 0;
	binary_list_restart(&store->binaries);
	sideband_restart(&store->sideband);
	languages_restart(&store->languages);
}

void store_end(struct store *store, uint64_t time)
{
	store_stop_waits(store, time);
	store->totals.unsure_waits = store->waits.unsure;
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
	if (store->off_cpu)
		waits_add_record(&store->waits, record);
	if ((record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) &&
	    !store->recording->events.items[record->event->index]->attr.context_switch)
		return;
	/* Mappings and the like come from an event of their own, which is not stored. */
	if (!recording_find_event(store->recording, origin.id))
		origin.id = store->recording->events.items[record->event->index]->ids.items[0];
	sideband_add_record(&store->sideband, record, &origin);
	if (record->type == PERF_RECORD_FORK)
		begin_first_wait(store, record);
}

struct sideband *store_sideband(struct store *store)
{
	return &store->sideband;
}

void store_command(struct store *store, int32_t pid, const char *name)
{
	sideband_add_name(&store->sideband, pid, pid, name);
	machine_thread(store->machine, pid, pid)->process->may_be_in_exec = true;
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
	if (store->now - store->swept_at < SWEEP_INTERVAL_NS)
		return;
	store->swept_at = store->now;
	if (store->now - store->searched_at >= SEARCH_INTERVAL_NS) {
		store->searched_at = store->now;
		machine_end_vanished(store->machine);
	}
	if (store->machine->has_ended_threads)
		machine_forget_ended(store->machine);
	store->holds_descriptors = release_unbinary_list(store->catalog, clock_ns(CLOCK_MONOTONIC));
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
			       (store->holds_descriptors && store->machine->has_ended_threads)
		       ? HASTE_SOME
		       : HASTE_NONE;
}

uint64_t store_patience_ns(const struct store *store)
{
	return languages_patience_ns(&store->languages);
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

void store_tell_of_runtimes(const struct store *store, const struct notices *notices)
{
	languages_tell_troubles(&store->languages, notices);
}

bool store_finish(struct store *store, struct error *error)
{
	bool cached = binary_list_finish(&store->binaries, error);

	store->languages.context.hints = NULL; /* BPF has gone by now */
	sideband_free(&store->sideband);
	waits_free(&store->waits);
	walker_free(store->walker);
	machine_free(store->machine);
	languages_free(&store->languages);
	catalog_free(store->catalog);
	free(store->by_event);
	free(store);
	return cached;
}
