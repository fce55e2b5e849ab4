#include "record/sinks/file_series.h"

#include "base/clock.h"
#include "base/draft.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum { USUAL_HISTORY_SIZE = 16 << 20, FLUSH_INTERVAL_MS = 200, FLUSH_AT_BYTES = 1024 * 1024 };

static bool ever_switches(const struct file_series *series)
{
	const struct switch_triggers *triggers = &series->settings.switches;

	return triggers->on_signal || triggers->bytes || triggers->nanoseconds ||
	       series->recorder->settings.trigger_events.count;
}

static bool can_have_a_date(const char *path)
{
	struct stat status;

	return !text_equals(path, "-") && (lstat(path, &status) != 0 || S_ISREG(status.st_mode));
}

bool file_series_settle(struct file_series *series, struct recorder *recorder, struct error *error)
{
	struct series_settings *settings = &series->settings;

	series->recorder = recorder;
	series->dated.stem = series->latest_path = settings->path;
	series->dated.most = settings->most_files;
	settings->switches.on_signal |= recorder->settings.trigger_events.count > 0;
	settings->has_dates |= ever_switches(series);
	if (settings->most_files && !ever_switches(series))
		return fail(error,
			    "--switch-max-files counts the files of --switch-output\n  Add that.");
	if (settings->has_dates && !can_have_a_date(settings->path))
		return fail(
			error,
			"files with dates in their names need -o to be a plain file, and %s is not",
			settings->path);
	if (settings->copies_kernel &&
	    (settings->has_dates || settings->overwrites.is_on || text_equals(settings->path, "-")))
		return fail(
			error,
			"--kcore makes one folder, so it cannot go with a pipe, --overwrite or several files");
	if (settings->overwrites.is_on && settings->most_bytes)
		return fail(
			error,
			"--overwrite has a size of its own, so it cannot go with --max-size\n  Use --overwrite=SIZE.");
	if ((settings->overwrites.is_on || ever_switches(series)) &&
	    (recorder->settings.heap.is_on || recorder->settings.counts_threads))
		return fail(error,
			    "--heap and --stat are about a whole run, so they need one whole file");
	return true;
}

static void finish_dated_file(struct file_series *series)
{
	dated_files_remove_oldest(&series->dated);
	if (series->tell_of_file)
		series->tell_of_file(series->latest_path);
}

/* A file that grows */

static bool open_file(struct file_series *series, struct error *error)
{
	const char *path = series->settings.path;

	if (series->settings.copies_kernel &&
	    !(path = kcore_folder_create(&series->kcore, path, error)))
		return false;
	series->writer = writer_open(path, &series->recorder->output.stored, NULL, error);
	return series->writer;
}

static bool add_traces(struct file_series *series, struct error *error)
{
	struct auxtrace_buffers *traces = &series->recorder->output.traces;
	bool added = true;

	array_for_each (trace, traces) {
		series->taken += trace->size;
		added = added && writer_add_trace(series->writer, trace, error);
	}
	auxtrace_buffers_free(traces);
	return added;
}

/* They wait until they are many or old. */
static bool add_to_file(struct file_series *series, struct buffer *records, struct error *error)
{
	struct buffer *waiting = writer_records(series->writer);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	buffer_move(waiting, records);
	if (!add_traces(series, error))
		return false;
	if (now - series->flushed_at < FLUSH_INTERVAL_MS * NS_PER_MS &&
	    waiting->count < FLUSH_AT_BYTES)
		return true;
	series->flushed_at = now;
	return writer_flush(series->writer, error);
}

static void close_file(struct file_series *series)
{
	series->bytes += series->writer ? writer_bytes_written(series->writer) : 0;
	writer_free(series->writer);
	series->writer = NULL;
}

static bool finish_file(struct file_series *series, struct error *error)
{
	if (!writer_finish(series->writer, error))
		return false;
	close_file(series);
	if (!series->settings.has_dates)
		return true;
	series->latest_path = dated_files_add(&series->dated);
	if (rename(series->settings.path, series->latest_path) != 0)
		return fail(error, "cannot rename %s: %s", series->settings.path, strerror(errno));
	finish_dated_file(series);
	return true;
}

/* A file of the recent past */

static void *write_dump(void *context)
{
	struct file_series *series = context;
	struct dump *dump = &series->dump;
	struct writer *writer =
		writer_open(series->latest_path, &dump->recording, NULL, &dump->error);

	dump->has_failed = !writer || !flight_ring_write(&dump->ring, writer, &dump->error) ||
			   !writer_finish(writer, &dump->error);
	series->bytes += writer ? writer_bytes_written(writer) : 0;
	writer_free(writer);
	flight_ring_free(&dump->ring);
	array_free(&dump->recording.binaries);
	array_free(&dump->recording.late_code_names);
	if (!dump->has_failed && series->settings.has_dates)
		finish_dated_file(series);
	return NULL;
}

static bool await_dump(struct dump *dump, struct error *error)
{
	if (dump->is_running)
		pthread_join(dump->thread, NULL);
	dump->is_running = false;
	return !dump->has_failed || fail(error, "%s", dump->error.message);
}

/* The copy of the recording shares all that the recorder no longer changes. */
static bool start_dump(struct file_series *series, struct error *error)
{
	struct recording *live = &series->recorder->output.stored;
	struct dump *dump = &series->dump;

	if (!await_dump(dump, error))
		return false;
	*dump = (struct dump){ .ring = series->ring, .recording = *live };
	series->ring = (struct flight_ring){ 0 };
	memset(&live->binaries, 0, sizeof live->binaries);
	live->late_code_names = (struct buffer){ 0 };
	if (flight_ring_start_time(&dump->ring))
		dump->recording.first_sample_time = flight_ring_start_time(&dump->ring);
	if (series->settings.has_dates)
		series->latest_path = dated_files_add(&series->dated);
	dump->is_running = pthread_create(&dump->thread, NULL, write_dump, series) == 0;
	if (!dump->is_running)
		write_dump(series);
	return true;
}

/* So that a mistake in the path does not show only when the file is needed. */
static bool can_create(const char *path, struct error *error)
{
	struct draft draft = { 0 };
	bool can = !can_have_a_date(path) ||
		   draft_open(&draft, (struct draft_settings){ .path = path }, error);

	draft_close(&draft);
	return can;
}

static void keep_history(struct file_series *series, struct buffer *records)
{
	struct recorder *recorder = series->recorder;

	flight_ring_add(&series->ring, records);
	if (!flight_ring_trim(&series->ring, (size_t)series->settings.overwrites.size))
		return;
	recorder_split_waits(recorder);
	flight_ring_add(&series->ring, records);
	recorder_repeat_state(recorder);
	flight_ring_start_part(&series->ring, records, recorder->output.stored.last_sample_time);
}

/* The sink */

static bool open_first(void *context, struct recording *recording, struct error *error)
{
	struct file_series *series = context;
	struct history_choice *overwrites = &series->settings.overwrites;
	const struct recorder *recorder = series->recorder;

	(void)recording;
	if (!overwrites->is_on)
		return open_file(series, error);
	/* In perf, the rings are what is kept. */
	if (!overwrites->size)
		overwrites->size =
			recorder->settings.sampling.ring_size * recorder->target.cpus.count;
	if (!overwrites->size)
		overwrites->size = USUAL_HISTORY_SIZE;
	flight_ring_start_part(&series->ring, &(struct buffer){ 0 }, 0);
	return can_create(series->settings.path, error);
}

static bool start(void *context, struct error *error)
{
	struct file_series *series = context;

	series->started_at = clock_ns(CLOCK_MONOTONIC);
	return !series->writer || (writer_publish(series->writer, error) &&
				   kcore_folder_publish(&series->kcore, error));
}

static bool take(struct file_series *series, struct buffer *records, struct error *error)
{
	series->taken += records->count;
	if (!series->settings.overwrites.is_on)
		return add_to_file(series, records, error);
	keep_history(series, records);
	return true;
}

static bool switch_files(struct file_series *series, struct buffer *records, struct error *error)
{
	bool overwrites = series->settings.overwrites.is_on;

	recorder_split_waits(series->recorder);
	if (!take(series, records, error) ||
	    !(overwrites ? start_dump : finish_file)(series, error))
		return false;
	series->taken = 0;
	store_start_file(series->recorder->output.store);
	recorder_repeat_state(series->recorder);
	if (overwrites)
		flight_ring_start_part(&series->ring, records, 0);
	return (overwrites || open_file(series, error)) && start(series, error);
}

/* Compressed, it is known only once it has been written. */
static uint64_t size_of_latest(const struct file_series *series)
{
	return series->writer && series->recorder->settings.compression_level
		       ? writer_bytes_written(series->writer)
		       : series->taken;
}

static bool write_records(void *context, struct buffer *records, struct error *error)
{
	struct file_series *series = context;
	const struct series_settings *settings = &series->settings;
	const struct switch_triggers *triggers = &settings->switches;
	struct recorder *recorder = series->recorder;

	if (!take(series, records, error))
		return false;

	bool is_due = (triggers->on_signal && recorder->was_asked_to_switch) ||
		      (triggers->bytes && size_of_latest(series) >= triggers->bytes) ||
		      (triggers->nanoseconds &&
		       clock_ns(CLOCK_MONOTONIC) - series->started_at >= triggers->nanoseconds);

	recorder->was_asked_to_switch = false;
	if (recorder_has_ended(recorder) || recorder->was_stopped)
		return true;
	if (settings->most_bytes &&
	    series->bytes + size_of_latest(series) >= settings->most_bytes) {
		notify(recorder->notices, "the recording has reached --max-size, so it stops");
		recorder->was_stopped = true;
		return true;
	}
	return !is_due || switch_files(series, records, error);
}

static bool finish(void *context, struct error *error)
{
	struct file_series *series = context;

	return series->settings.overwrites.is_on
		       ? start_dump(series, error) && await_dump(&series->dump, error)
		       : finish_file(series, error);
}

struct sink file_series_sink(struct file_series *series)
{
	const struct series_settings *settings = &series->settings;

	return (struct sink){ series,
			      text_equals(settings->path, "-") ? READS_STANDARD_OUTPUT
							       : READS_LATER,
			      open_first,
			      start,
			      write_records,
			      finish,
			      .takes_traces = !settings->overwrites.is_on,
			      .is_watched = settings->most_bytes || settings->switches.bytes ||
					    settings->switches.nanoseconds ||
					    series->recorder->settings.trigger_events.count };
}

void file_series_close(struct file_series *series)
{
	await_dump(&series->dump, &(struct error){ 0 });
	close_file(series);
	flight_ring_free(&series->ring);
	kcore_folder_close(&series->kcore);
}

void file_series_free(struct file_series *series)
{
	dated_files_free(&series->dated);
}
