/* Registers, a copy of the stack and unwind rules in; addresses and a stop reason out. */
#pragma once

#include "base/go_thread.h"
#include "base/stop_reason.h"
#include "unwind/arch/rule.h"
#include "unwind/arch/stack_copy.h"

/* The code of one process at one time. */
struct address_space {
	/* Not 0, and different for any two that differ. */
	uint64_t version;
	void *context;
	/* Never NULL. The rule must last as long as any cache that has seen it. */
	const struct unwind_rule *(*find_rule)(void *context, uint64_t address);
	/* Whether a call can end at `address`. Outside a binary's code, one always can. */
	bool (*follows_call)(void *context, uint64_t address);
	/* The rule that the instructions show, or NULL. It lasts until the next call. */
	const struct unwind_rule *(*infer_rule)(void *context, uint64_t pc, bool after_call);
	/* Whether `address` is in a function with which some library starts its fibers. */
	bool (*starts_fiber)(void *context, uint64_t address);
	/* Each of these gives 0 if it is not known: the start of the
	 * function at an address, and the function that the call before one names. */
	uint64_t (*function_start)(void *context, uint64_t address);
	uint64_t (*call_target)(void *context, uint64_t return_address);
	uint64_t end_of_code; /* of the highest mapping */
};

/* What one walk leaves behind to make later ones quick. */
struct rule_cache;

struct rule_cache *rule_cache_new(void);
void rule_cache_free(struct rule_cache *cache);

struct caller {
	uint64_t pc, sp, fp;
	bool is_past_record; /* sp is, and more of the callee's frame may lie there */
};

/* A frame in code that has no table. */
struct guided_frame {
	size_t index; /* from the leaf. A walk can go back, or start again. */
	const struct registers *registers;
	bool interrupted; /* the pc is not a return address */
	uint64_t address_mask; /* for return addresses */

	/* The answer. A guide may go on over frames that it knows, with guided_frame_enter. */
	struct caller caller;
	uint64_t *addresses, *stack_pointers;
	size_t capacity;
};

static inline bool guided_frame_has_room(const struct guided_frame *frame)
{
	return frame->index + 1 < frame->capacity;
}

/* Adds the caller to the stack, and makes it the frame. */
static inline void guided_frame_enter(struct guided_frame *frame, struct caller its_caller)
{
	frame->index++;
	frame->addresses[frame->index] = (frame->caller.pc & frame->address_mask) - 1;
	frame->stack_pointers[frame->index] = frame->caller.sp;
	frame->caller = its_caller;
}

enum guidance { GUIDE_PASSES, GUIDE_STEPS, GUIDE_CUTS, GUIDE_MEETS_SWITCH /* of stacks */ };

/* Knows the frames of a runtime's code better than its instructions show them. */
struct frame_guide {
	void *context;
	enum guidance (*leave)(void *context, struct guided_frame *frame);
};

struct unwind_request {
	const struct arch *arch;
	const struct address_space *space;
	const struct registers *start;
	const struct stack_copy *stack;
	const struct go_thread *go; /* NULL if the runtime's state was not read */
	const struct frame_guide *guide; /* may be NULL; it needs `stack_pointers` */
	/* Unless NULL, it gets each frame's stack pointer, and has room for as many as the
	 * addresses. An interpreter's own frames can be put among the native ones by those. */
	uint64_t *stack_pointers;
};

struct unwind_result {
	size_t count;
	enum stop_reason stop;
	uint64_t last_pc; /* which may have been found to be no frame */
};

/* Walks from `start` towards the root, storing at most `capacity` lookup addresses, leaf first.
 * A lookup address is a return address less one, so that it lies in the call; an address at which
 * code was interrupted is stored as it is. Does no I/O of its own, and may run on any thread that
 * owns `cache`. */
struct unwind_result unwind_stack(struct rule_cache *cache, const struct unwind_request *request,
				  uint64_t *addresses, size_t capacity);

/* The rule by which a walk leaves the frame at a lookup address, as far as the code alone says. */
const struct unwind_rule *unwind_rule_in_use(struct rule_cache *cache,
					     const struct address_space *space, uint64_t address,
					     bool after_call);
