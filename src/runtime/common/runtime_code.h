/* A runtime's generated code, to run ahead in. */
#pragma once

#include "runtime/common/runtime.h"
#include "unwind/infer/run_ahead.h"

/* All zeroes is ready for use. */
struct runtime_code {
	struct runtime *runtime;
	struct code_reader reader;
	uint64_t era;
	struct memory_span copy;
};

/* As run_ahead, from an interrupted frame. `copy`, which may be empty, has code that need not be
 * read from the process. */
void runtime_code_run(struct runtime_code *code, struct runtime *runtime, struct memory_span copy,
		      const struct runtime_sample *sample, const struct guided_frame *frame,
		      struct run_limits limits, struct ahead *result);

void runtime_code_free(struct runtime_code *code);
