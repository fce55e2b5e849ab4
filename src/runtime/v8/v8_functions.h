/* The names and scripts of JavaScript functions, by their SharedFunctionInfo objects. */
#pragma once

#include "runtime/v8/v8_heap.h"

struct v8_function {
	uint32_t number; /* among the places' functions; 0 if it could not be read */
	uint32_t script; /* 1 more than its index; 0 for a function that is built into V8 */
};

/* Set `heap`, and leave the rest as zeroes. */
struct v8_functions {
	struct v8_heap *heap;

	struct map by_identity, script_by_address;
	ARRAY(struct v8_function) all;
	ARRAY(struct v8_script) scripts;
	size_t bytes;
};

/* Takes the note that BPF would have, of the object as it is now. Fails if it is of another type.
 * `bytecode`, unless NULL, gets what the interpreter runs for it. */
bool v8_functions_note(struct v8_functions *functions, uint64_t shared, struct v8_frame_note *note,
		       uint64_t *bytecode);

/* Without a number if it has not been read before, and is no longer as it was noted. */
struct v8_function v8_functions_find(struct v8_functions *functions, struct v8_frame_note note);

/* `position` counts characters in its script, and is negative if it is not known. */
uint32_t v8_functions_place(struct v8_functions *functions, struct v8_function function,
			    int64_t position, uint32_t inlined_in);

void v8_functions_forget(struct v8_functions *functions);
