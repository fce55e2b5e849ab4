/* Node 24's middle tier, Maglev, keeps no source positions. But each of its checks and calls has a
 * translation, which lists the interpreter's frames that would take its place there. */
#pragma once

#include "unwind/infer/code_reader.h"

struct v8_maglev {
	const struct arch *arch;
	struct cursor instructions, safepoints, translations;
	struct cursor exits; /* three words for each, of which the second is its translation */
	uint64_t exits_offset; /* in the instructions */
};

struct v8_translated_frame {
	int64_t bytecode_offset;
	uint32_t function, bytecode; /* among the literals, and the protected ones */
};

/* Stores those of the call that returns to `offset`, or else of the next check or call from there,
 * outermost first. Returns their number: 0 if the code returns first, and -1 if it is not known. */
int v8_maglev_frames_at(const struct v8_maglev *code, uint64_t offset, bool after_call,
			struct v8_translated_frame *frames, size_t capacity);
