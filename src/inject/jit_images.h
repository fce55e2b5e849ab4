/* `inject --jit`. perf and the tools built on it take the names of generated code only from ELF
 * files, so each function in a jitdump gets one, beside the jitdump, and a record that maps it. */
#pragma once

#include "machine/state/machine.h"

/* Set `machine` and `out`, and leave the rest as zeroes. */
struct jit_images {
	struct machine *machine;
	struct buffer *out;
	struct map is_written;
	uint64_t count;
};

/* Call it before a sample is stored. */
bool jit_images_catch_up(struct jit_images *images, const struct sample *sample,
			 const struct record *record, struct error *error);

/* Call it after a mapping is stored. A runtime that changes the protection of its code maps the
 * memory again, which would hide the functions in it. */
bool jit_images_restore(struct jit_images *images, const struct record *record,
			struct error *error);

void jit_images_free(struct jit_images *images);
