#include "itrace/thread_stack.h"

enum { MOST_OPEN_CALLS = 1 << 16, FURTHEST_RETURN = 4096 };

static struct traced_function function_at(struct known_functions *functions,
					  const struct space *space, uint64_t address)
{
	uint32_t index =
		map_number(&functions->by_address, address, space->id, functions->all.count);

	if (index == functions->all.count)
		array_push(&functions->all, traced_function_at(functions->code, space, address));
	return functions->all.items[index];
}

void known_functions_free(struct known_functions *functions)
{
	array_free(&functions->all);
	map_free(&functions->by_address);
}

void thread_stack_forget(struct thread_stack *stack, enum stop_reason reason)
{
	stack->calls.count = 0;
	stack->missing = reason;
}

static void push(struct thread_stack *stack, struct open_call call)
{
	if (stack->calls.count == MOST_OPEN_CALLS) {
		stack->calls.count /= 2;
		memcpy(stack->calls.items, stack->calls.items + stack->calls.count,
		       stack->calls.count * sizeof call);
		stack->missing = STOP_DEPTH_LIMIT;
	}
	array_push(&stack->calls, call);
}

static void mark(struct thread_stack *stack)
{
	if (stack->calls.count && array_last(&stack->calls)->kind != OPEN_MARK)
		push(stack, (struct open_call){ .kind = OPEN_MARK });
}

static size_t first_searched(const struct thread_stack *stack)
{
	return stack->calls.count - size_min(stack->calls.count, FURTHEST_RETURN);
}

/* A system call that is started again returns to its own instruction. */
static bool pop_to(struct thread_stack *stack, uint64_t address)
{
	for (size_t i = stack->calls.count, first = first_searched(stack); i-- > first;) {
		const struct open_call *call = &stack->calls.items[i];

		if (call->return_address == address ||
		    (call->kind == OPEN_SYSCALL && call->return_address - call->size == address)) {
			stack->calls.count = i;
			return true;
		}
	}
	return false;
}

/* A retpoline calls a few bytes ahead, replaces the return address, and returns to that. */
static bool is_retpoline(const struct open_call *call, const struct step *step)
{
	enum { NEAR = 16 };

	return call->kind == OPEN_CALL && call->callee - call->return_address < NEAR &&
	       step->from - call->callee < NEAR;
}

/* The thread goes on where it was, or in a signal's handler, which the kernel has called for it. */
static void resume(struct thread_stack *stack, uint64_t to, struct known_functions *functions,
		   const struct space *space)
{
	const uint64_t kernel_start = functions->code->sideband->kernel_start;

	if (to && pop_to(stack, to))
		return;
	if (function_at(functions, space, to).is_root)
		thread_stack_forget(stack, STOP_UNKNOWN);
	while (to < kernel_start && stack->calls.count &&
	       (array_last(&stack->calls)->kind == OPEN_MARK ||
		array_last(&stack->calls)->return_address >= kernel_start))
		stack->calls.count--;
	if (stack->calls.count && array_last(&stack->calls)->kind == OPEN_CALL)
		mark(stack);
}

/* longjmp and a throw jump into the middle of a function that has an open call. */
static void take_jump(struct thread_stack *stack, const struct step *step,
		      struct known_functions *functions, const struct space *space)
{
	const struct traced_function to = function_at(functions, space, step->to);

	if (!to.start || to.start == step->to || to.is_stub)
		return;

	const struct traced_function from = function_at(functions, space, step->from);
	size_t found = 0, matches = 0;

	if (from.start == to.start || from.is_stub ||
	    (from.binary == to.binary && (from.is_cold_part || to.is_cold_part)))
		return;
	for (size_t i = first_searched(stack); i < stack->calls.count; i++)
		if (stack->calls.items[i].kind != OPEN_MARK &&
		    function_at(functions, space, stack->calls.items[i].return_address - 1).start ==
			    to.start) {
			found = i;
			matches++;
		}
	if (matches == 1)
		stack->calls.count = found;
	else
		mark(stack);
}

void thread_stack_take(struct thread_stack *stack, const struct step *step,
		       struct known_functions *functions, const struct space *space)
{
	const uint64_t after = step->from + step->size;
	const unsigned flags = step->flags;

	if (flags & IS_ABORT) {
		mark(stack);
		return;
	}
	if (flags & (IS_CALL | IS_ASYNC)) {
		if (step->to != after)
			push(stack,
			     (struct open_call){ after, step->to,
						 flags & IS_ASYNC ? OPEN_INTERRUPT
						 : flags & (IS_SYSTEM | IS_INTERRUPT) ? OPEN_SYSCALL
										      : OPEN_CALL,
						 step->size });
	} else if (flags & (IS_TRACE_BEGIN | IS_SYSTEM | IS_INTERRUPT)) {
		resume(stack, step->to, functions, space);
	} else if (!(flags & IS_RETURN)) {
		take_jump(stack, step, functions, space);
	} else if (stack->calls.count && array_last(&stack->calls)->return_address != step->to &&
		   (!step->to || is_retpoline(array_last(&stack->calls), step))) {
		stack->calls.count--;
	} else if (!pop_to(stack, step->to)) {
		mark(stack);
	}
}

enum stop_reason thread_stack_encode(const struct thread_stack *stack, struct stack_request request,
				     struct known_functions *functions, struct buffer *out)
{
	const uint64_t kernel_start = functions->code->sideband->kernel_start;
	const size_t start = out->count;
	bool is_in_kernel = request.ip >= kernel_start;
	uint64_t address = request.ip;
	size_t left = stack->calls.count;
	enum stop_reason stop = STOP_UNKNOWN;

	buffer_add_u64(out, 0);
	buffer_add_u64(out, is_in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
	buffer_add_u64(out, address);
	for (size_t frames = 1; left && !stop; frames++) {
		const struct open_call *call = &stack->calls.items[--left];

		if (call->kind == OPEN_MARK ||
		    (!is_in_kernel && call->return_address >= kernel_start)) {
			stop = STOP_NO_MATCHING_CALL;
		} else if (frames == request.most_frames) {
			stop = STOP_DEPTH_LIMIT;
		} else {
			if (is_in_kernel && call->return_address < kernel_start)
				buffer_add_u64(out, PERF_CONTEXT_USER);
			is_in_kernel = call->return_address >= kernel_start;
			address = call->return_address - (call->kind == OPEN_CALL);
			buffer_add_u64(out, call->return_address);
		}
	}
	buffer_set_u64(out, start, (out->count - start) / sizeof(uint64_t) - 1);
	if (stop != STOP_DEPTH_LIMIT && function_at(functions, request.space, address).is_root)
		return STOP_ROOT;
	return stop ? stop : stack->missing ? stack->missing : STOP_TRACE_BEGAN;
}
