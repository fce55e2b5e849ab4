#include "record/recorder/output.h"

#include "base/clock.h"
#include "binary/files/buildid_cache.h"
#include "capture/events/tracepoint_formats.h"
#include "capture/host/host.h"
#include "capture/host/nodes.h"

static void describe_event(struct record_output *output, const struct sampling *sampling,
			   const struct event *opened)
{
	const struct event_stacks *stacks = &sampling->by_event.items[opened->index];
	struct event *stored = recording_add_event(&output->stored, &opened->attr);
	/* Counts that come with samples go up for each id on its own. */
	size_t id_count = opened->attr.sample_type & PERF_SAMPLE_READ ? opened->ids.count : 1;

	recording_name_event(stored, opened->name);
	stored->group = opened->group;
	stored->attr.sig_data = 0;
	stored->attr.context_switch &= sampling->with_switches;
	stored->attr.mmap_data = sampling->with_data_mappings && !opened->index;
	for (size_t i = 0; i < id_count; i++)
		recording_add_event_id(&output->stored, stored, opened->ids.items[i]);
	stored->resolved_chains = stacks->choice.method > STACKS_LBR && !sampling->keeps_copies;
	if (stored->resolved_chains)
		sample_attr_after_unwinding(&stored->attr, opened->keeps_user_registers);
	/* perf shows no samples of a dummy event. */
	if (output->heap_feed && event_is_of_heap(opened))
		stored->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	output->max_stack[opened->index] = stacks->max_stack;
}

/* The kernel has no such event. The store makes its samples of those of the model. */
static void add_twin_event(struct recording *stored, const char *model_name, const char *name)
{
	const struct event *model = recording_event_named(stored, model_name);
	struct event *event = recording_add_event(stored, &model->attr);
	uint64_t highest_id = 0;

	array_for_each (other, &stored->events)
		array_for_each (id, &(*other)->ids)
			highest_id = *id > highest_id ? *id : highest_id;
	event->attr.context_switch = 0;
	recording_name_event(event, name);
	recording_add_event_id(stored, event, highest_id + (UINT64_C(1) << 40));
	event->resolved_chains = model->resolved_chains;
}

bool record_output_open(struct record_output *output, const struct record_settings *settings,
			const struct samplers *samplers, bool lists_binaries, struct error *error)
{
	const struct event_list *list = samplers->list;
	const struct recording *opened = list->recording;
	struct recording *stored = &output->stored;

	if (!tracepoint_formats_collect(list, stored, error))
		return false;
	host_describe(stored, settings->sampling.clock);
	output->max_stack = allocate_zeroed(opened->events.count, sizeof *output->max_stack);
	array_for_each (event, &opened->events)
		describe_event(output, &settings->sampling, *event);
	nodes_describe(stored);
	if (settings->off_cpu)
		add_twin_event(stored, OFF_CPU_EVENT, RUN_QUEUE_EVENT);
	if (settings->sampling.with_wakers)
		add_twin_event(stored, OFF_CPU_EVENT, WAKER_EVENT);
	if (output->heap_feed)
		add_twin_event(stored, HEAP_ALLOCATED_EVENT, HEAP_LIVE_EVENT);
	output->syscall_cpus = (struct syscall_cpus){ &settings->syscall_cpus, .events = list };
	stored->version = "plumb " PLUMB_VERSION;
	stored->made_by_plumb = true;
	stored->is_about_branches = settings->sampling.branch_filter;
	stored->compression.level = settings->compression_level;
	output->buildid_root = settings->no_buildid_cache || settings->no_buildids
				       ? NULL
				       : buildid_cache_root(settings->buildid_dir);
	output->store = store_new(
		stored, &output->records,
		&(struct store_settings){
			output->buildid_root, output->max_stack, samplers->side_streams.hints,
			lists_binaries && !settings->no_buildids, settings->all_buildids,
			settings->with_command_lines, settings->uses_ptrace,
			settings->off_cpu ? *array_last(&opened->events) : NULL,
			settings->shortest_kept_wait, output->heap_feed,
			recording_event_named(opened, HEAP_ALLOCATED_EVENT), settings->deferral });
	return true;
}

void record_output_add_counts(struct record_output *output, const struct count_table *table)
{
	struct record_origin origin = { .time = clock_ns(
						output->stored.events.items[0]->attr.clockid) };

	for (size_t row = 0; row < table->owners.count; row++) {
		origin.pid = table->owners.items[row].pid;
		origin.tid = table->owners.items[row].tid;
		array_for_each (event, &output->stored.events) {
			if ((*event)->index >= table->event_count)
				break;

			const struct count *count = &count_table_row(table, row)[(*event)->index];

			origin.id = (*event)->ids.items[0];
			if (count->state == COUNT_OPENED)
				record_encode_count(&output->records, *event,
						    (uint64_t)count_scaled(count), &origin);
		}
	}
}

static struct store *store_of(void *output)
{
	return ((struct record_output *)output)->store;
}

static void take_sample(void *context, const struct sample *sample, const struct record *record)
{
	struct record_output *output = context;

	output->has_seen_trigger |= sample->event->index >= output->first_trigger &&
				    sample->event->index < output->trigger_end;
	if (syscall_cpus_take(&output->syscall_cpus, sample))
		store_sample(output->store, sample, record);
}

static void take_record(void *output, const struct record *record)
{
	store_record(store_of(output), record);
}

static void take_waking(void *output, const struct waking *waking)
{
	waits_add_waking(store_waits(store_of(output)), waking);
}

static void take_wakeup(void *output, int32_t tid, uint64_t time)
{
	waits_add_wakeup(store_waits(store_of(output)), tid, time);
}

static void take_sideband_gap(void *output, uint64_t until)
{
	sideband_add_gap(store_sideband(store_of(output)), until);
}

static uint64_t stack_pointer_of(void *output, const struct sample *sample)
{
	return store_stack_pointer(store_of(output), sample);
}

struct record_consumer record_output_consumer(struct record_output *output)
{
	return (struct record_consumer){ output,	  take_sample, take_record,
					 take_waking,	  take_wakeup, take_sideband_gap,
					 stack_pointer_of };
}

struct store_totals record_output_close(struct record_output *output, const struct notices *notices)
{
	struct store_totals totals =
		output->store ? store_totals(output->store) : (struct store_totals){ 0 };
	struct error error;

	if (output->store)
		store_tell_of_runtimes(output->store, notices);
	if (output->store && !store_finish(output->store, &error))
		notify(notices,
		       "%s\n  Names will be missing for any that change. See --buildid-dir.",
		       error.message);
	heap_feed_close(output->heap_feed, output->store ? notices : NULL);
	map_free(&output->syscall_cpus.is_in_stored_call);
	auxtrace_buffers_free(&output->traces);
	array_free(&output->records);
	free(output->buildid_root);
	free(output->max_stack);
	recording_free(&output->stored);
	return totals;
}
