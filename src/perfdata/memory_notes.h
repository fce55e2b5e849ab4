/* Pieces of a thread's memory that a system call's arguments point to. They follow the tracepoint's
 * own fields in a sample's raw data, where other readers do not look. */
#pragma once

#include "perfdata/sample.h"

void memory_notes_add(struct buffer *notes, uint64_t address, const void *bytes, size_t size);

/* Appends `record`, which `sample` was decoded from, with the notes in it. Fails if it would be too
 * long. */
bool memory_notes_encode_sample(struct buffer *out, const struct record *record,
				const struct sample *sample, const struct buffer *notes);

/* Empty if it has none. Notes from several samples can be joined. */
struct cursor memory_notes_of(const struct sample *sample);

/* The first that starts at `address`. The result is overrun if there is none. */
struct cursor memory_notes_find(struct cursor notes, uint64_t address);
