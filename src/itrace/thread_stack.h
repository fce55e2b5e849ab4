/* A thread's open calls, as its branches show them. A trace has no stack pointer, so a return that
 * matches no call leaves a mark, and no frame under a mark is shown until a return has matched it.
 */
#pragma once

#include "itrace/path.h"

enum open_call_kind { OPEN_CALL, OPEN_SYSCALL, OPEN_INTERRUPT, OPEN_MARK };

struct open_call {
	uint64_t return_address, callee;
	uint8_t kind; /* enum open_call_kind */
	uint8_t size; /* of its instruction */
};

/* All zeroes is that of a thread whose trace begins. */
struct thread_stack {
	ARRAY(struct open_call) calls;
	enum stop_reason missing; /* why outer calls may be, unless it is that the trace began */
	uint32_t program;
};

/* What is known of the code at some addresses. Set `code`, and leave the rest as zeroes. */
struct known_functions {
	struct traced_code *code;
	ARRAY(struct traced_function) all;
	struct map by_address;
};

void known_functions_free(struct known_functions *functions);

/* For a step that is a branch, but no direct jump. */
void thread_stack_take(struct thread_stack *stack, const struct step *step,
		       struct known_functions *functions, const struct space *space);

void thread_stack_forget(struct thread_stack *stack, enum stop_reason reason);

struct stack_request {
	uint64_t ip;
	size_t most_frames;
	const struct space *space;
};

/* Appends a callchain, with its length. */
enum stop_reason thread_stack_encode(const struct thread_stack *stack, struct stack_request request,
				     struct known_functions *functions, struct buffer *out);
