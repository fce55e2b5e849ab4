/* What a recorder makes: the header, and the records. */
#pragma once

#include "capture/sampling/collector.h"
#include "perfdata/count_table.h"
#include "record/recorder/settings.h"
#include "record/recorder/syscall_cpus.h"
#include "record/store/store.h"

/* All zeroes is one that is not open. */
struct record_output {
	struct recording stored;
	struct buffer records; /* that no sink has taken yet */
	struct auxtrace_buffers traces; /* likewise */
	struct store *store;
	struct heap_feed *heap_feed; /* or NULL; set it before opening */
	struct syscall_cpus syscall_cpus;
	size_t first_trigger, trigger_end; /* among the events; set them before opening */
	bool has_seen_trigger;
	uint64_t *max_stack;
	char *buildid_root;
};

/* `samplers` has the events as the kernel took them. */
bool record_output_open(struct record_output *output, const struct record_settings *settings,
			const struct samplers *samplers, bool lists_binaries, struct error *error);

struct record_consumer record_output_consumer(struct record_output *output);

/* Stores a READ record for each thread and event. */
void record_output_add_counts(struct record_output *output, const struct count_table *table);

/* Waits for the build-id cache, and gives what was stored. */
struct store_totals record_output_close(struct record_output *output,
					const struct notices *notices);
