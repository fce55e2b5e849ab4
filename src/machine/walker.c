#include "machine/walker.h"

#include "binary/image.h"
#include "unwind/unwind.h"

/* What the kernel allows when a recording does not say. */
enum { DEFAULT_KERNEL_DEPTH = 127 };

struct walker {
	const struct arch *narrow_arch, *wide_arch;
	struct rule_cache *rules;
	uint64_t kernel[MOST_STORED_FRAMES];
	uint64_t chained[MOST_STORED_FRAMES];
	uint64_t unwound[2 * MOST_STORED_FRAMES]; /* a copy has room for this many 32-bit frames */
};

struct walker *walker_new(const char *machine_name)
{
	struct walker *walker = allocate_zeroed(1, sizeof *walker);

	walker->narrow_arch = arch_of_machine(machine_name, PERF_SAMPLE_REGS_ABI_32);
	walker->wide_arch = arch_of_machine(machine_name, PERF_SAMPLE_REGS_ABI_64);
	walker->rules = rule_cache_new();
	return walker;
}

static const struct unwind_rule *find_rule(void *process, uint64_t address)
{
	static const struct unwind_rule unmapped = { .kind = RULE_NOT_CODE };
	const struct mapping *mapping =
		mappings_find(&((struct process *)process)->mappings, address);

	return mapping ? image_rule_at(mapping->binary, address + mapping->to_offset) : &unmapped;
}

static bool follows_call(void *process, uint64_t address)
{
	const struct mapping *mapping =
		mappings_find(&((struct process *)process)->mappings, address - 1);

	return mapping && image_follows_call(mapping->binary, address + mapping->to_offset);
}

static bool read_code(void *process, uint64_t address, uint8_t *bytes)
{
	const struct mapping *mapping =
		mappings_find(&((struct process *)process)->mappings, address);

	return mapping && image_read_code(mapping->binary, address + mapping->to_offset, bytes);
}

static struct walked_stack split_chain(struct walker *walker, const struct sample *sample)
{
	struct walked_stack stack = {
		.kernel = walker->kernel,
		.user = walker->chained,
		.user_has_lookup_addresses = sample->event->resolved_chains,
		.stop = sample_stop_reason(sample),
	};
	uint64_t context = sample_in_kernel(sample) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	unsigned depth_limit = sample->event->attr.sample_max_stack;

	for (size_t at = 0; at < sample->chain.left; at += sizeof(uint64_t)) {
		uint64_t entry = load_u64(sample->chain.at + at, sample->chain.swapped);

		if (entry >= PERF_CONTEXT_MAX)
			context = entry;
		else if (context == PERF_CONTEXT_USER)
			walker->chained[stack.user_count++] = entry;
		else if (context == PERF_CONTEXT_KERNEL)
			walker->kernel[stack.kernel_count++] = entry;
	}
	if (!sample->event->resolved_chains &&
	    stack.kernel_count + stack.user_count ==
		    (depth_limit ? depth_limit : DEFAULT_KERNEL_DEPTH))
		stack.stop = STOP_DEPTH_LIMIT;
	return stack;
}

static bool keeps_frame_pointer(struct process *process, uint64_t address)
{
	enum rule_kind kind = find_rule(process, address)->kind;

	return kind == RULE_FROM_FP || kind == RULE_GENERATED_CODE || kind == RULE_NO_INFO ||
	       kind == RULE_BINARY_MISSING;
}

/* The kernel's chain has the return address of each function that keeps a frame pointer, and
 * silently lacks the others. The short copy beside it has given the innermost frames exactly.
 * This goes on with the chain from where the copy ended, for as long as it cannot lack any. */
static void continue_with_chain(struct walker *walker, struct process *process, size_t limit,
				const struct walked_stack *chain, struct walked_stack *stack)
{
	uint64_t *frames = walker->unwound;
	size_t next = 1;

	stack->stop = STOP_UNKNOWN;
	for (size_t i = 0; i + 1 < stack->user_count; i++) {
		if (!keeps_frame_pointer(process, frames[i]))
			continue;
		/* They differ by one, except in a signal trampoline. */
		if (next == chain->user_count || chain->user[next++] - frames[i + 1] > 1)
			return;
	}
	for (; next < chain->user_count; next++) {
		uint64_t caller = chain->user[next] - 1;

		if (!keeps_frame_pointer(process, frames[stack->user_count - 1]) ||
		    !mappings_find(&process->mappings, caller))
			return;
		if (stack->user_count == limit) {
			stack->stop = STOP_DEPTH_LIMIT;
			return;
		}
		frames[stack->user_count++] = caller;
	}
	stack->stop = chain->stop;
}

static bool is_inside_exec(const struct sample *sample, struct process *process, uint64_t pc)
{
	if (!sample_in_kernel(sample))
		process->may_be_in_exec = false;
	return process->may_be_in_exec &&
	       ((!sample->user_stack.left && !sample->separate_copy.count) ||
		!mappings_find(&process->mappings, pc));
}

static struct stack_copy stack_copy_of(const struct sample *sample, uint64_t sp)
{
	const struct separate_copy *copy = &sample->separate_copy;

	if (!copy->count)
		return (struct stack_copy){ .start = sp, .bytes = sample->user_stack };
	return (struct stack_copy){ copy->pieces->start,
				    cursor_over(copy->pieces->bytes, copy->pieces->size, false),
				    copy->pieces + 1, copy->count - 1 };
}

static void unwind_user_part(struct walker *walker, const struct sample *sample,
			     struct process *process, size_t limit, struct walked_stack *stack)
{
	const struct sample_registers *stored = &sample->user_registers;
	const struct arch *arch =
		stored->abi == PERF_SAMPLE_REGS_ABI_64 ? walker->wide_arch : walker->narrow_arch;
	const struct walked_stack chain = *stack;
	struct registers registers;

	if (!arch || !arch_load_registers(arch, stored->mask, stored->values, &registers)) {
		if (!chain.user_count && !sample_in_kernel(sample))
			walker->chained[stack->user_count++] = sample->ip;
		if (!chain.user_count)
			stack->stop = STOP_UNKNOWN_ARCHITECTURE;
		return;
	}
	if (is_inside_exec(sample, process, registers.pc)) {
		stack->user_count = 0;
		stack->stop = STOP_ROOT;
		return;
	}

	struct address_space space = { process->mappings.version, process, find_rule, follows_call,
				       read_code };
	struct stack_copy copy = stack_copy_of(sample, registers.values[arch->sp]);
	struct unwind_request request = { arch, &space, &registers, &copy };

	limit = size_min(limit, COUNT_OF(walker->unwound));

	struct unwind_result result = unwind_stack(walker->rules, &request, walker->unwound, limit);

	stack->user = walker->unwound;
	stack->user_count = result.count;
	stack->user_has_lookup_addresses = true;
	stack->stop = sample->separate_copy.was_lost && result.stop != STOP_ROOT ? STOP_COPY_LOST
										 : result.stop;
	if (chain.user_count && result.stop != STOP_ROOT && result.stop != STOP_DEPTH_LIMIT)
		continue_with_chain(walker, process, limit, &chain, stack);
}

static void cut_to(struct walked_stack *stack, size_t limit)
{
	if (stack->kernel_count + stack->user_count <= limit)
		return;
	stack->kernel_count = size_min(stack->kernel_count, limit);
	stack->user_count = limit - stack->kernel_count;
	stack->stop = STOP_DEPTH_LIMIT;
}

struct walked_stack walker_walk(struct walker *walker, const struct sample *sample,
				struct process *process, size_t limit)
{
	struct walked_stack stack = split_chain(walker, sample);
	bool has_copy = sample->separate_copy.was_tried ||
			(sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER);
	bool kernel_part_is_cut = stack.stop == STOP_DEPTH_LIMIT && !stack.user_count;

	if (has_copy && !kernel_part_is_cut) {
		if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE)
			stack.stop = STOP_ROOT; /* a kernel thread, or one whose memory is gone */
		else
			unwind_user_part(walker, sample, process,
					 limit - size_min(stack.kernel_count, limit), &stack);
	}
	cut_to(&stack, limit);
	return stack;
}

void walker_free(struct walker *walker)
{
	if (walker)
		rule_cache_free(walker->rules);
	free(walker);
}
