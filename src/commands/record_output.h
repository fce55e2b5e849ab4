/* What a recorder makes: the header, and the records. */
#pragma once

#include "capture/collector.h"
#include "commands/record_options.h"
#include "perfdata/count_table.h"
#include "perfdata/writer.h"
#include "record/call_cpus.h"
#include "record/store.h"

/* All zeroes is one that is not open. */
struct record_output {
	struct recording stored;
	struct writer *writer; /* NULL for a feed */
	struct buffer *records, fed;
	struct store *store;
	struct call_cpus call_cpus;
	uint64_t *max_stack;
	char *buildid_root;
	uint64_t flushed_at;
	uint64_t bytes_written; /* once it is closed */
};

/* `samplers` has the events as the kernel took them. */
bool record_output_open(struct record_output *output, const struct record_settings *settings,
			const struct samplers *samplers, char **command_line, struct error *error);

struct record_sink record_output_sink(struct record_output *output);

/* Stores a READ record for each thread and event. */
void record_output_add_counts(struct record_output *output, const struct count_table *table);

/* Writes what has gathered, if that is much or old. */
bool record_output_flush(struct record_output *output, struct error *error);

bool record_output_finish(struct record_output *output, struct error *error);

/* Waits for the build-id cache, and gives what was stored. */
struct store_totals record_output_close(struct record_output *output,
					const struct notices *notices);
