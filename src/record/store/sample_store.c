#include "record/store/sample_store.h"

#include "base/process_memory.h"

enum { FIRST_STACK_READ = 16 << 10, LAST_STACK_READ = 8 << 20 };

struct event_totals {
	uint64_t samples;
	double period, period_by_stop[STOP_REASON_COUNT];
};

/* Stores the names that a reader needs ahead of the sample. */
static void inspect_stack(void *context, const struct sample *sample, struct process *process,
			  struct walked_stack *stack)
{
	struct sample_store *store = context;
	struct code_logs *logs = &store->sideband->code_logs;

	if (!store->knows_mappings && stop_reason_is_cut(stack->stop) &&
	    stack->stop != STOP_DEPTH_LIMIT)
		stack->stop = STOP_MAPPINGS_UNKNOWN;
	if (store->made && store->made->stop)
		stack->stop = store->made->stop;
	languages_note_sample(
		store->sideband->languages, process, sample,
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

void sample_store_start(struct sample_store *store)
{
	store->encoder = (struct sample_encoder){ store->sideband->machine, store->walker,
						  store->binaries, inspect_stack, store };
	store->by_event = allocate_zeroed(store->recording->events.count, sizeof *store->by_event);
}

void sample_store_note_time(struct sample_store *store, uint64_t time)
{
	struct recording *recording = store->recording;

	if (!recording->first_sample_time || time < recording->first_sample_time)
		recording->first_sample_time = time;
	if (time > recording->last_sample_time)
		recording->last_sample_time = time;
}

static void count_sample(struct sample_store *store, const struct event *event, uint64_t time,
			 uint64_t period, enum stop_reason stop)
{
	struct event_totals *totals = &store->by_event[event->index];

	totals->samples++;
	totals->period += (double)period;
	totals->period_by_stop[stop] += (double)period;
	store->totals.samples++;
	store->totals.stacks_by_stop[stop]++;
	sample_store_note_time(store, time);
}

static struct process *process_of(const struct sample_store *store, int32_t pid, int32_t tid)
{
	return machine_thread(store->sideband->machine, pid, tid)->process;
}

/* `record` is NULL for a sample that the kernel did not write. */
static enum stop_reason encode(struct sample_store *store, struct buffer *out,
			       const struct sample *sample, const struct record *record)
{
	const struct event *stored = store->recording->events.items[sample->event->index];
	const struct sample_form form = { .is_unwound = stored->resolved_chains || !record,
					  .starts_in_hook =
						  store->made && store->made->starts_in_hook,
					  .most_frames = store->max_stack[sample->event->index] };

	runtime_context_take_notes(&store->sideband->languages->context,
				   sample->separate_copy.lasting_notes);
	store->knows_mappings = sideband_prepare_for(
		store->sideband, process_of(store, sample->pid, sample->tid), sample->time);

	struct encoded_sample encoded =
		sample_encoder_add(&store->encoder, out, sample, record, form);

	if (sample_stride(sample) != 1)
		sample_set_period(out, encoded.start, &stored->attr, sample->period);
	/* An event has an id for each thread and CPU, more than a pipe's header holds. One is
	 * stored. */
	if (stored->ids.count == 1)
		buffer_set_u64(out, encoded.start + RECORD_HEADER_SIZE, stored->ids.items[0]);
	return encoded.stop;
}

void sample_store_add(struct sample_store *store, const struct sample *sample,
		      const struct record *record)
{
	struct sample weighted;

	if (deferral_is_on(&store->sideband->deferral, sample->time)) {
		weighted = *sample;
		sample = &weighted;
		if (!deferral_takes_sample(&store->sideband->deferral,
					   process_of(store, sample->pid, sample->tid),
					   &weighted)) {
			runtime_context_take_notes(&store->sideband->languages->context,
						   sample->separate_copy.lasting_notes);
			return;
		}
	}
	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT) /* whose skipped hits have samples */
		store->totals.skipped_ticks += sample_stride(sample) - 1;
	count_sample(store, sample->event, sample->time, sample->period,
		     encode(store, store->out, sample, record));
}

void sample_store_hold(struct sample_store *store, struct held_sample *held,
		       const struct sample *sample, const struct record *record)
{
	held->record.count = 0;
	held->stop = encode(store, &held->record, sample, record);
}

/* Nothing says where the stack ends, and most are small. So it is read in growing pieces. */
static void hold_stopped_thread(struct sample_store *store, struct held_sample *held,
				struct sample *sample, uint64_t thread_pointer)
{
	struct memory_span span = { .start = walker_stack_pointer(store->walker, sample) };

	store->notes.count = 0;
	runtimes_note_waiting_thread(&process_of(store, sample->pid, sample->tid)->runtimes,
				     sample->tid, thread_pointer, &store->notes);
	sample->separate_copy = (struct separate_copy){
		.was_tried = true,
		.pieces = &span,
		.count = 1,
		.notes = cursor_over(store->notes.items, store->notes.count, false),
	};
	for (size_t size = FIRST_STACK_READ; size <= LAST_STACK_READ; size *= 8) {
		span.bytes = array_reserve(&store->stack, size);
		span.size =
			process_memory_read_some(sample->tid, span.start, store->stack.items, size);
		sample_store_hold(store, held, sample, NULL);
		if (span.size < size ||
		    (held->stop != STOP_COPY_ENDED && held->stop != STOP_LANGUAGE_FRAMES))
			break;
	}
}

void sample_store_make(struct sample_store *store, struct held_sample *held,
		       const struct made_sample *made)
{
	static const uint32_t blank_raw_field[] = { sizeof(uint32_t), 0 };
	const struct waiting_thread *thread = made->thread;
	bool is_in_kernel = thread->kernel_frame_count || !thread->pc;
	struct sample sample = {
		.event = made->opened,
		.misc = is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.pid = thread->pid,
		.tid = thread->tid,
		.cpu = made->cpu,
		.ip = thread->kernel_frame_count ? *thread->kernel_frames : thread->pc,
		.time = made->time,
	};
	uint64_t values[3];

	if (thread->has_registers)
		sample.user_registers = sample_registers_of_all(
			thread->is_32_bit, thread->registers, COUNT_OF(thread->registers));
	else if (thread->pc)
		walker_make_registers(
			store->walker,
			(struct frame_registers){ thread->sp, thread->pc, thread->fp }, values,
			&sample.user_registers);
	if (sample.user_registers.mask && made->stack)
		sample.separate_copy = *made->stack;
	sample.separate_copy.was_tried = true;
	store->fields.count = store->chain.count = 0;
	sample_encode_first_fields(&store->fields, &sample);
	buffer_add_words(&store->chain, thread->kernel_frames, thread->kernel_frame_count);
	sample.before_chain = cursor_over(store->fields.items, store->fields.count, false);
	sample.chain = cursor_over(store->chain.items, store->chain.count, false);
	if (made->opened->attr.sample_type & PERF_SAMPLE_RAW)
		sample.after_chain = cursor_over(blank_raw_field, sizeof blank_raw_field, false);
	store->made = made;
	if (sample.user_registers.mask && !made->stack)
		hold_stopped_thread(store, held, &sample, thread->thread_pointer);
	else
		sample_store_hold(store, held, &sample, NULL);
	store->made = NULL;
}

void held_sample_complete(struct buffer *out, const struct held_sample *held,
			  const struct sample_ending *ending)
{
	const struct event *event = ending->stored;
	size_t start = out->count;
	struct sample sample;

	buffer_add(out, held->record.items, held->record.count);
	buffer_set_u64(out, start + RECORD_HEADER_SIZE, event->ids.items[0]);
	sample_set_time(out, start, &event->attr, ending->time);
	sample_set_period(out, start, &event->attr, ending->period);

	struct record record = record_view(out->items + start, false);

	record.event = (struct event *)event;
	if (sample_decode(&record, &sample) && sample.raw.left)
		buffer_set_u32(out, (size_t)(sample.raw.at - out->items),
			       wait_details_encode(ending->details));
}

void sample_store_release(struct sample_store *store, const struct held_sample *held,
			  const struct sample_ending *ending)
{
	held_sample_complete(store->out, held, ending);
	count_sample(store, ending->stored, ending->time, ending->period, held->stop);
}

struct store_totals sample_store_totals(const struct sample_store *store)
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

void sample_store_free(struct sample_store *store)
{
	array_free(&store->fields);
	array_free(&store->chain);
	array_free(&store->stack);
	array_free(&store->notes);
	free(store->by_event);
}
