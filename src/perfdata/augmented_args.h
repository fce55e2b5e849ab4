/* Pieces of a thread's memory that a system call's arguments point to. They follow the tracepoint's
 * own fields in a sample's raw data, where other readers do not look. */
#pragma once

#include "perfdata/sample.h"

void augmented_args_add(struct buffer *augmented, uint64_t address, const void *bytes, size_t size);

/* Appends `record`, which `sample` was decoded from, with the copies in it. Fails if it would be
 * too long. */
bool augmented_args_encode_sample(struct buffer *out, const struct record *record,
				  const struct sample *sample, const struct buffer *augmented);

/* Empty if it has none. Copies from several samples can be joined. */
struct cursor augmented_args_of(const struct sample *sample);

/* The first that starts at `address`. The result is overrun if there is none. */
struct cursor augmented_args_find(struct cursor augmented, uint64_t address);
