/* Finds the code that V8 has compiled at an address, and which functions that stands for. */
#pragma once

#include "runtime/v8/v8_functions.h"

enum v8_code_kind { V8_OTHER_CODE, V8_REGEXP, V8_BASELINE, V8_OPTIMIZED };

struct v8_code {
	uint64_t start, end;
	enum v8_code_kind kind;
	struct cursor positions; /* for baseline code, the table of v8_baseline_bytecode_at */
	struct v8_function function; /* only of optimized code */
	uint64_t read_in; /* that era */

	/* This file's own. */
	uint64_t stream, object; /* the InstructionStream, and the Code that it points to */
	uint64_t era, age; /* in which it was last seen to be there; 0 once it is gone */
	struct cursor deopt_data, inlinings;
	struct maglev_code *maglev; /* NULL unless it has to be gone by */
	struct v8_function *inlined; /* by inlining */
};

/* Set `functions`, and leave the rest as zeroes. */
struct v8_codes {
	struct v8_functions *functions;

	struct map by_block, place_by_address;
	struct map missing; /* addresses at which there was none, with the era */
	ARRAY(struct v8_code) all;
	struct arena arena;
	size_t bytes;
};

/* It looks at most `reach` bytes back for the start. The result, or NULL, lasts until the next
 * call. */
struct v8_code *v8_codes_find(struct v8_codes *codes, uint64_t address, uint64_t reach,
			      enum freshness freshness);

/* For code that is not what it was. */
static inline void v8_code_doubt(struct v8_code *code)
{
	code->era = 0;
}

/* For optimized code. */
uint32_t v8_codes_place(struct v8_codes *codes, struct v8_code *code, uint64_t pc, bool after_call);

void v8_codes_forget(struct v8_codes *codes);
