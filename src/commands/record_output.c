#include "commands/record_output.h"

#include "base/clock.h"
#include "binary/buildid_cache.h"
#include "capture/host.h"
#include "capture/trace_formats.h"
#include "commands/record_snapshot.h"
#include "commands/terminal.h"
#include "perfdata/tracing_data.h"

enum { FLUSH_INTERVAL_MS = 200, FLUSH_AT_BYTES = 1024 * 1024 };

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
	stored->attr.context_switch = 0;
	for (size_t i = 0; i < id_count; i++)
		recording_add_event_id(&output->stored, stored, opened->ids.items[i]);
	stored->resolved_chains = stacks->choice.method > STACKS_LBR && !sampling->keeps_copies;
	if (stored->resolved_chains)
		sample_attr_after_unwinding(&stored->attr);
	output->max_stack[opened->index] = stacks->max_stack;
}

/* The kernel has no such event. The store makes its samples of those of the off-CPU event. */
static void add_run_queue_event(struct recording *stored)
{
	const struct event *off_cpu = *array_last(&stored->events);
	struct event *event = recording_add_event(stored, &off_cpu->attr);
	uint64_t highest_id = 0;

	array_for_each (other, &stored->events)
		array_for_each (id, &(*other)->ids)
			highest_id = *id > highest_id ? *id : highest_id;
	recording_name_event(event, RUN_QUEUE_EVENT);
	recording_add_event_id(stored, event, highest_id + (UINT64_C(1) << 40));
	event->resolved_chains = off_cpu->resolved_chains;
}

static bool open_destination(struct record_output *output, const char *path, struct error *error)
{
	struct recording *stored = &output->stored;
	const struct buffer *formats = &stored->tracing.encoded;

	if (!path) {
		tracing_data_decode(stored, cursor_over(formats->items, formats->count, false));
		output->records = &output->fed;
		return true;
	}
	output->writer = writer_open(path, stored, NULL, error);
	output->records = output->writer ? writer_records(output->writer) : NULL;
	return output->writer;
}

bool record_output_open(struct record_output *output, const struct record_settings *settings,
			const struct samplers *samplers, char **command_line, struct error *error)
{
	const struct event_list *list = samplers->list;
	const struct recording *opened = list->recording;
	struct recording *stored = &output->stored;
	bool has_kernel = false;

	if (!trace_formats_collect(list, stored, error))
		return false;
	host_describe(stored);
	output->max_stack = allocate_zeroed(opened->events.count, sizeof *output->max_stack);
	array_for_each (event, &opened->events) {
		describe_event(output, &settings->sampling, *event);
		has_kernel |= !(*event)->attr.exclude_kernel;
	}
	if (settings->off_cpu)
		add_run_queue_event(stored);
	output->call_cpus = (struct call_cpus){ &settings->call_cpus, .events = list };
	stored->version = "plumb " PLUMB_VERSION;
	stored->made_by_plumb = true;
	stored->is_about_branches = settings->sampling.branch_filter;
	stored->compression.level = settings->compression_level;
	for (; *command_line; command_line++)
		array_push(&stored->command_line, *command_line);
	if (!open_destination(output, settings->output, error))
		return false;
	output->buildid_root =
		settings->no_buildid_cache ? NULL : buildid_cache_root(settings->buildid_dir);
	output->store = store_new(stored, output->records,
				  &(struct store_settings){ output->buildid_root, output->max_stack,
							    samplers->companions.hints,
							    .lists_binaries = output->writer });
	if (has_kernel)
		snapshot_kernel(output);
	return true;
}

void record_output_add_counts(struct record_output *output, const struct count_table *table)
{
	struct record_origin origin = { .time = clock_ns(CLOCK_MONOTONIC) };

	for (size_t row = 0; row < table->owners.count; row++) {
		origin.pid = table->owners.items[row].pid;
		origin.tid = table->owners.items[row].tid;
		array_for_each (event, &output->stored.events) {
			if ((*event)->index >= table->event_count)
				break;

			const struct count *count = &count_table_row(table, row)[(*event)->index];

			origin.id = (*event)->ids.items[0];
			if (count->state == COUNT_OPENED)
				record_encode_count(output->records, *event,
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

	if (call_cpus_take(&output->call_cpus, sample))
		store_sample(output->store, sample, record);
}

static void take_record(void *output, const struct record *record)
{
	store_record(store_of(output), record);
}

static void take_wakeup(void *output, int32_t tid, uint64_t time)
{
	store_wakeup(store_of(output), tid, time);
}

static void take_sideband_gap(void *output, uint64_t until)
{
	sideband_add_gap(store_sideband(store_of(output)), until);
}

static uint64_t stack_pointer_of(void *output, const struct sample *sample)
{
	return store_stack_pointer(store_of(output), sample);
}

struct record_sink record_output_sink(struct record_output *output)
{
	return (struct record_sink){ output,	  take_sample,	     take_record,
				     take_wakeup, take_sideband_gap, stack_pointer_of };
}

bool record_output_flush(struct record_output *output, struct error *error)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!output->writer || (now - output->flushed_at < FLUSH_INTERVAL_MS * NS_PER_MS &&
				output->records->count < FLUSH_AT_BYTES))
		return true;
	output->flushed_at = now;
	return writer_flush(output->writer, error);
}

bool record_output_finish(struct record_output *output, struct error *error)
{
	return !output->writer || writer_finish(output->writer, error);
}

static struct store_totals finish_store(struct record_output *output, const struct notices *notices)
{
	struct progress progress = { .step = "Keeping copies of the binaries" };
	struct store_totals totals = store_totals(output->store);
	struct error error;

	if (notices)
		terminal_show_progress(&progress);
	if (!store_finish(output->store, &error))
		notify(notices,
		       "%s\n  Names will be missing for any that change. See --buildid-dir.",
		       error.message);
	terminal_hide_progress();
	return totals;
}

struct store_totals record_output_close(struct record_output *output, const struct notices *notices)
{
	struct store_totals totals = { 0 };

	if (output->store)
		totals = finish_store(output, notices);
	if (output->writer)
		output->bytes_written = writer_bytes_written(output->writer);
	map_free(&output->call_cpus.is_in_stored_call);
	array_free(&output->fed);
	writer_free(output->writer);
	free(output->buildid_root);
	free(output->max_stack);
	recording_free(&output->stored);
	return totals;
}
