/* Processes, threads and mappings, as they are after the records applied so far. */
#pragma once

#include "binary/catalog/catalog.h"
#include "machine/state/data_files.h"
#include "machine/state/mappings.h"
#include "machine/state/named_code.h"
#include "machine/state/recorded_symbols.h"
#include "perfdata/record.h"
#include "perfdata/sample.h"
#include "runtime/runtimes.h"

/* Tasks outside the recorder's pid namespace share the id 0 with the idle ones, and this name. */
#define OUTSIDE_TASKS "[outside]"

struct process {
	struct machine *machine;
	int32_t pid;
	const struct arch *arch; /* that its latest sample was in */
	struct mappings mappings;
	struct mappings data; /* what is not code, if the recording has that */
	const struct binary *program; /* the first that it mapped after an exec; only to compare */
	struct mappings named_code; /* see named_code.h */
	struct generated_code *generated; /* NULL until a walk has met some */
	struct runtimes runtimes; /* only while it is being recorded */
	struct buffer deferred_mappings; /* likewise, until its next exec: see deferral.h */
	bool was_asked_for_root, has_our_root; /* deferral.c's own */
	/* The jitdump that the process has announced, and what of it has been loaded so far. */
	struct binary *jitdump;
	size_t jit_loads_applied;
	uint64_t jit_time;
	struct mappings jit_functions;
	/* Until execve returns, and during exit, the saved user registers are those of a program
	 * whose memory may have gone. */
	bool may_lack_memory;
	/* The old program, until a sample is taken in the new one. */
	struct process *before_exec;
	bool awaits_program;
	bool is_running, is_in_use; /* for machine_forget_ended */
};

/* Names and threads last as long as the machine, unless it is told to forget them. Equal
 * names have equal addresses. */
struct thread {
	int32_t pid, tid;
	const char *comm; /* safe to print */
	bool is_named;
	uint8_t sweeps_left; /* 0 while it runs */
	bool is_kept;
	int32_t parent_tid; /* 0 if it is not known */
	const char *cgroup_namespace; /* as DEVICE/INODE, or NULL */
	struct process *process;
};

struct machine {
	struct catalog *catalog;
	const struct recording *recording;
	struct binary *kernel_binary; /* NULL until it is mapped */
	struct mappings modules;
	struct recorded_symbols recorded_symbols;
	struct named_code named_code;
	bool has_ended_threads; /* that machine_forget_ended has yet to deal with */

	ARRAY(struct thread *) threads;
	ARRAY(struct process *) processes;
	ARRAY(struct contested) contested;
	struct map thread_by_tid;
	struct interner comms; /* and other texts that must last */
	struct interner cgroups; /* their paths, and their namespaces */
	struct map cgroup_by_id;
	struct data_files data_files;
	struct interner recorded_paths; /* numbered like `recorded_ids` */
	ARRAY(struct build_id) recorded_ids;
	size_t recorded_binaries_seen;
	uint64_t latest_version;
	uint64_t era; /* while recording: generated code is read again when this has changed */
};

/* Both arguments must outlast the machine. */
struct machine *machine_new(struct catalog *catalog, const struct recording *recording);

/* Ignores records that change nothing, samples among them. Fails if the record is malformed. */
bool machine_apply(struct machine *machine, const struct record *record);

/* Returns the binary that is mapped, or NULL if that is not code. */
struct binary *machine_map(struct machine *machine, const struct mapped_file *file);

void machine_note_change(struct machine *machine, struct mappings *mappings);

/* Loads the functions that the process's jitdump, if it has one, lists up to that time. */
void machine_load_jit_functions(struct machine *machine, struct process *process, uint64_t time);

/* Its path, which is safe to print, or NULL. */
const char *machine_cgroup(const struct machine *machine, uint64_t id);

/* NULL if there is none. */
struct process *machine_find_process(const struct machine *machine, int32_t pid);

/* A thread that no record has announced is synthesized. */
struct thread *machine_thread(struct machine *machine, int32_t pid, int32_t tid);

/* Once its process has run in user space, no stack can be its old program's, so that is forgotten.
 */
struct thread *machine_thread_of_sample(struct machine *machine, const struct sample *sample);

/* The module or kernel that holds a kernel address, or NULL. */
struct binary *machine_kernel_binary_at(const struct machine *machine, uint64_t address);

/* For an address that comes without its mode. */
bool machine_address_is_in_kernel(const struct machine *machine, const struct process *process,
				  uint64_t address);

/* Frees the threads that had ended before the call before this one, and their processes. A thread
 * that is still pointed to must be kept before each call. That takes NULL too. */
void machine_keep_thread(const struct thread *thread);
void machine_forget_ended(struct machine *machine);

/* For a live machine: ends the threads that are gone, though no record has said so. */
void machine_end_vanished(struct machine *machine);

/* Likewise: frees the names that no thread has. The others move, so nothing may point to any. */
void machine_forget_names(struct machine *machine);

void machine_free(struct machine *machine);
