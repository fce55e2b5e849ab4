/* Which thread ran on each CPU, and what each process had mapped, at any time. It is gathered
 * before decoding, so that all parts of a trace can be decoded at once. From then on any thread may
 * read it. */
#pragma once

#include "machine/state/machine.h"

/* A process's code, from one change to the next. */
struct space {
	uint64_t since;
	uint32_t id; /* from 1 */
	uint32_t program; /* differs after an exec */
	struct mappings mappings;
	const struct space *next; /* or NULL */
};

struct turn {
	uint64_t since;
	int32_t pid, tid; /* -1 if they are not known */
};

struct turns {
	struct turn *items;
	size_t count, capacity;
};

struct sideband {
	struct catalog *catalog; /* its own, as decoders use it while the views use theirs */
	struct machine *machine;
	uint64_t kernel_start;

	ARRAY(struct turns) turns;
	struct map turns_by_cpu;
	ARRAY(struct space_list) processes;
	struct map process_by_pid;
	uint32_t space_count;
	struct map losses; /* by offset in a ring, and its CPU or else its thread */
};

void sideband_open(struct sideband *sideband, const struct recording *recording,
		   const struct catalog_settings *search);

/* Takes them in time order. Fails if the record is malformed. */
bool sideband_take(void *sideband, const struct record *record);

/* Whether the kernel says that it dropped some of the trace just before that buffer. */
bool sideband_has_loss_before(const struct sideband *sideband,
			      const struct auxtrace_buffer *buffer);

/* What a ring's trace is of, for a while. */
struct trace_context {
	int32_t pid, tid;
	const struct space *space; /* never NULL */
	uint64_t until;
};

/* `ring` has the thread for a ring that is one thread's, with -1 for the CPU. */
struct trace_context sideband_context(const struct sideband *sideband, int32_t cpu,
				      struct turn ring, uint64_t time);

/* The turns on that CPU from one time to the other. */
struct turns sideband_turns_between(const struct sideband *sideband, int32_t cpu,
				    struct time_span span);

/* NULL if no code is mapped there. */
struct binary *sideband_binary_at(const struct sideband *sideband, const struct space *space,
				  uint64_t address, uint64_t *offset);

void sideband_close(struct sideband *sideband);
