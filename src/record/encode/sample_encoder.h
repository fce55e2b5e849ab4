/* Stores samples, for `record` and `inject` alike: unwinds them, lists the binaries that they are
 * in, and encodes them. */
#pragma once

#include "record/encode/binary_list.h"

struct sample_encoder {
	struct machine *machine;
	struct walker *walker;
	struct binary_list *binaries; /* NULL to list none */

	/* Unless NULL, it gets each stack before that is stored, and may change why it stops. */
	void (*inspect)(void *context, const struct sample *sample, struct process *process,
			struct walked_stack *stack);
	void *context;
};

struct sample_form {
	bool is_unwound; /* its stack is stored as a resolved chain. Else `record` is copied. */
	bool lists_callers; /* even if it is not */
	bool starts_in_hook; /* the frames of the binary that it starts in are left out */
	uint64_t most_frames; /* 0 for as many as fit */
};

struct encoded_sample {
	size_t start; /* in `out`, where `inspect` may have put other records ahead of it */
	enum stop_reason stop; /* if its stack was walked */
};

struct encoded_sample sample_encoder_add(const struct sample_encoder *encoder, struct buffer *out,
					 const struct sample *sample, const struct record *record,
					 struct sample_form form);
