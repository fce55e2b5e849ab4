/* Stores the records that say what samples mean: mappings, names, forks and exits. It keeps the
 * machine in step with them, and synthesizes those that the kernel had no room for. */
#pragma once

#include "capture/host/tasks.h"
#include "record/encode/binary_list.h"
#include "record/store/code_logs.h"
#include "record/store/deferral.h"
#include "record/store/languages.h"

/* Set `machine`, `recording`, `out`, `takes_all`, `languages`, and what `code_logs` and `deferral`
 * need, and leave the rest as zeroes. */
struct sideband {
	struct machine *machine;
	const struct recording *recording;
	struct buffer *out;
	struct binary_list *takes_all; /* gets every binary that is mapped, unless NULL */
	struct code_logs code_logs;
	struct languages *languages;
	struct deferral deferral;

	uint64_t to_realtime; /* from the clock of the records */
	uint64_t lost_until; /* when records were last lost, or 0 */
	ARRAY(struct rereading) rereadings; /* since then */
	struct map rereading_by_pid;
};

/* `now` is on the clock of the records. */
void sideband_start_batch(struct sideband *sideband, uint64_t now);

/* `origin` has the id that the record is to be stored with. */
void sideband_add_record(struct sideband *sideband, const struct record *record,
			 const struct record_origin *origin);

/* Records may have been lost from the latest one until that time. */
void sideband_add_gap(struct sideband *sideband, uint64_t until);

/* For what was there before the first record. */
void sideband_add_kernel_mapping(struct sideband *sideband, const struct mapped_file *file);
void sideband_add_names(struct sideband *sideband, int32_t pid);
void sideband_add_mappings(struct sideband *sideband, int32_t pid);
void sideband_add_name(struct sideband *sideband, int32_t pid, int32_t tid, const char *name);

/* Stores those of a process's mappings for which `is_chosen` holds, or all if that is NULL. */
void sideband_add_chosen_mappings(struct sideband *sideband, const struct mapping_list *list,
				  uint64_t time,
				  bool (*is_chosen)(void *context, const struct mapped_file *file),
				  void *context);

/* Stores all threads and the mappings of all processes again, as the machine has them. */
void sideband_restart(struct sideband *sideband);

/* Call it before a sample is stored. Returns whether all of its process's mappings are known. */
bool sideband_prepare_for(struct sideband *sideband, struct process *process, uint64_t time);

void sideband_free(struct sideband *sideband);
