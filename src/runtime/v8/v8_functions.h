/* The names and scripts of JavaScript functions, by their SharedFunctionInfo objects. */
#pragma once

#include "runtime/v8/v8_heap.h"

struct v8_function {
	struct v8_frame_note note; /* that BPF takes of it */
	uint32_t number; /* among the places' functions; 0 if it could not be read */
	uint32_t script; /* 1 more than its index; 0 for a function that is built into V8 */
};

/* Set `heap`, and leave the rest as zeroes. */
struct v8_functions {
	struct v8_heap *heap;

	struct map by_identity, script_by_address;
	ARRAY(struct v8_function) all;
	ARRAY(struct v8_script) scripts;
	bool has_lost_scripts; /* so one has taken another's address */
	size_t bytes;
};

/* Reads it as it is now. `bytecode`, unless NULL, gets what the interpreter runs for it. */
bool v8_functions_read(struct v8_functions *functions, uint64_t shared,
		       struct v8_function *function, uint64_t *bytecode);

static inline bool v8_function_is(const struct v8_function *function,
				  const struct v8_frame_note *note)
{
	return function->note.shared == note->shared && function->note.identity == note->identity;
}

/* Whether the function `object` of a frame runs it, as far as memory shows by now. */
bool v8_functions_vouch(struct v8_functions *functions, uint64_t object,
			const struct v8_function *function);

/* For a frame of which BPF took no note. Code that a program makes and drops in a loop lands on the
 * same addresses each time, so those prove nothing. Such a function counts only if it was there
 * both before the sample and after it. `read_in` is the era in which it was first seen. */
bool v8_functions_may_mistake(struct v8_functions *functions, uint64_t object,
			      const struct v8_function *function, uint64_t read_in);

/* `position` counts characters in its script, and is negative if it is not known. */
uint32_t v8_functions_place(struct v8_functions *functions, const struct v8_function *function,
			    int64_t position, uint32_t inlined_in);

void v8_functions_forget(struct v8_functions *functions);
