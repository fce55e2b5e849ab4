/* Attaches to the runtimes that processes load, and stores what a reader needs for their frames. */
#pragma once

#include "base/error.h"
#include "machine/state/machine.h"

/* Set `recording`, `out` and the context's `hints`, and leave the rest as zeroes. */
struct languages {
	const struct recording *recording;
	struct buffer *out;
	struct runtime_context context;

	struct interner listed; /* of struct listed_runtime */
	uint64_t now, youngest; /* when the latest that was sampled had been attached to */
};

/* A runtime that samples were taken in. */
struct listed_runtime {
	enum language language;
	enum runtime_status status;
	char version[sizeof((struct runtime *)NULL)->version];
};

/* `now` is on the clock of the records. */
void languages_start_batch(struct languages *languages, uint64_t now);

/* For after the machine has it. */
void languages_add_mapping(struct languages *languages, struct process *process, uint64_t address);

/* For after the sample's stack has been walked, and before it is stored. */
void languages_note_sample(struct languages *languages, const struct process *process,
			   const struct sample *sample, bool is_unwound);

/* How long the next batch may wait, or UINT64_MAX. Names can be read only while a process lives. */
uint64_t languages_patience_ns(const struct languages *languages);

/* Tells of the runtimes whose frames were not read, unless the user chose that. */
void languages_tell_troubles(const struct languages *languages, const struct notices *notices);

/* For a new file, which has none of it yet. */
void languages_restart(struct languages *languages);

/* For after the machine has been freed. */
void languages_free(struct languages *languages);
