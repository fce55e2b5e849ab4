/* The places of frames that run bytecode: in the interpreter, or as baseline code. */
#pragma once

#include "runtime/v8/v8_code.h"
#include "runtime/v8/v8_positions.h"

/* Set `functions`, and leave the rest as zeroes. */
struct v8_bytecodes {
	struct v8_functions *functions;

	bool has_looked_for_sizes;
	struct v8_bytecode_sizes sizes;
	struct map by_note, by_address, place_by_offset;
	ARRAY(struct v8_bytecode) all;
	struct arena arena;
	size_t bytes;
};

/* What such a frame holds. That of a function which is built into V8 has only the first. */
struct v8_frame {
	uint64_t function, bytecode;
	const struct v8_frame_note *note; /* NULL if BPF took none */
	const struct v8_code *baseline; /* NULL in the interpreter */
	int64_t offset; /* in that code, or else in the bytecode; negative if it is not known */
};

uint32_t v8_bytecodes_place(struct v8_bytecodes *bytecodes, const struct v8_frame *frame);

void v8_bytecodes_forget(struct v8_bytecodes *bytecodes);
