/* The sink of `record`: one file, or a new one at each switch. With `overwrites`, a file has only
 * the recent past, and nothing is written until then. Each file stands alone. */
#pragma once

#include "record/recorder/recorder.h"
#include "record/sinks/dated_files.h"
#include "record/sinks/flight_ring.h"
#include "record/sinks/kcore_folder.h"

#include <pthread.h>

/* A number is 0 for none. */
struct series_settings {
	const char *path; /* as writer_open takes it */
	struct switch_triggers {
		bool on_signal;
		uint64_t bytes, nanoseconds;
	} switches;
	uint64_t most_files, most_bytes;
	bool copies_kernel; /* see kcore_folder.h */
	bool has_dates;
	struct history_choice {
		bool is_on;
		uint64_t size;
	} overwrites;
};

/* A ring takes long to write, so that is done beside the recorder. */
struct dump {
	pthread_t thread;
	bool is_running, has_failed;
	struct error error;
	struct flight_ring ring;
	struct recording recording;
};

/* Set `settings` and `tell_of_file`, and leave the rest as zeroes. */
struct file_series {
	struct series_settings settings;
	void (*tell_of_file)(const char *path); /* that is done and has its date; may be NULL */

	struct recorder *recorder;
	struct kcore_folder kcore;
	struct writer *writer; /* of the file that grows, or NULL */
	uint64_t flushed_at;
	struct flight_ring ring;
	struct dump dump;
	struct dated_files dated;
	const char *latest_path;
	uint64_t bytes; /* of the files that are done */
	uint64_t taken, started_at; /* since the latest switch */
};

/* Fails if the settings do not go together, or with the recorder's. */
bool file_series_settle(struct file_series *series, struct recorder *recorder, struct error *error);

struct sink file_series_sink(struct file_series *series);

/* Closes the last file. One that was never started is removed. */
void file_series_close(struct file_series *series);

void file_series_free(struct file_series *series);
