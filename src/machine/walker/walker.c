#include "machine/walker/walker.h"

#include "base/text.h"
#include "machine/walker/hint_writer.h"
#include "machine/walker/language_walk.h"
#include "machine/walker/process_code.h"
#include "unwind/walk/precise.h"

/* What the kernel allows when a recording does not say. */
enum { DEFAULT_KERNEL_DEPTH = 127 };

struct walker {
	const struct arch *narrow_arch, *wide_arch;
	struct rule_cache *rules;
	struct walk_hints *hints; /* may be NULL */
	uint64_t kernel[MOST_STORED_FRAMES];
	uint64_t stored[MOST_STORED_FRAMES];
	uint64_t chained[MOST_STORED_FRAMES + 1];
	uint64_t unwound[2 * MOST_STORED_FRAMES]; /* a copy has room for this many 32-bit frames */
	uint64_t at_interrupt[MOST_STORED_FRAMES];
	uint64_t stack_pointers[MOST_STORED_FRAMES];
	struct hosted_frames hosted, hosted_at_interrupt;
};

/* One sample, on its way to a stack. */
struct subject {
	const struct sample *sample;
	struct process *process;
	struct address_space space;
	struct chained_code code; /* its arch is NULL if plumb does not know it */
	struct registers registers;
	bool has_copy, can_unwind, has_languages;
};

struct walker *walker_new(const char *machine_name, struct walk_hints *hints)
{
	struct walker *walker = reallocate(NULL, 1, sizeof *walker); /* large, and mostly unused */

	walker->hosted = walker->hosted_at_interrupt = (struct hosted_frames){ 0 };
	walker->narrow_arch = arch_of_machine(machine_name, PERF_SAMPLE_REGS_ABI_32);
	walker->wide_arch = arch_of_machine(machine_name, PERF_SAMPLE_REGS_ABI_64);
	walker->rules = rule_cache_new();
	walker->hints = hints;
	return walker;
}

bool walker_can_read_languages(const struct sample *sample)
{
	return sample->separate_copy.was_tried ||
	       sample->event->attr.sample_stack_user > FRAME_POINTER_COPY;
}

static void describe_subject(struct walker *walker, struct subject *subject)
{
	const struct sample *sample = subject->sample;
	const struct sample_registers *stored = &sample->user_registers;
	uint64_t abi = stored->abi;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		abi = mappings_end(&subject->process->mappings) > UINT32_MAX
			      ? PERF_SAMPLE_REGS_ABI_64
			      : PERF_SAMPLE_REGS_ABI_32;

	const struct arch *arch =
		abi == PERF_SAMPLE_REGS_ABI_64 ? walker->wide_arch : walker->narrow_arch;

	subject->space = process_code(subject->process, arch);
	subject->code =
		(struct chained_code){ walker->rules, arch, &subject->space,
				       sample->event->attr.sample_stack_user > FRAME_POINTER_COPY };
	subject->has_copy = sample->separate_copy.was_tried ||
			    (sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER);
	subject->has_languages = subject->process->runtimes.has_any &&
				 walker_can_read_languages(sample) &&
				 runtimes_are_read(&subject->process->runtimes);
	subject->registers.known = 0;
	subject->can_unwind = arch && arch_load_registers(arch, stored->mask, stored->values,
							  &subject->registers);

	const struct walk_report *report = sample->separate_copy.report;

	if (report && report->vector_granules && !register_is_known(&subject->registers, EXTRA_VG))
		register_set(&subject->registers, EXTRA_VG, report->vector_granules);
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

/* Where the innermost function returns to, as far as its chain may need to be told; or 0. */
static uint64_t innermost_link(const struct subject *subject)
{
	const struct arch *arch = subject->code.arch;
	const struct registers *registers = &subject->registers;

	if (arch->chain != CHAIN_OF_STACK_POINTERS) {
		/* A copy finds the innermost frames better. */
		bool uses_register = !subject->has_copy && register_is_known(registers, arch->link);

		return uses_register ? registers->values[arch->link] : 0;
	}
	if (!subject->has_copy || !subject->can_unwind)
		return 0;

	struct stack_copy copy = stack_copy_of(subject->sample, registers->values[arch->sp]);
	struct unwind_request request = { arch, &subject->space, registers, &copy, .go = NULL };
	uint64_t frames[2];

	return unwind_stack(subject->code.cache, &request, frames, 2).count == 2 ? frames[1] + 1
										 : 0;
}

static void fix_up_chain(const struct subject *subject, struct chain *user, size_t first)
{
	const struct arch *arch = subject->code.arch;

	if (!arch || !arch_has_link_register(arch) || subject->sample->event->resolved_chains)
		return;
	chain_fix_up(&subject->code, user, first,
		     first || !user->count ? 0 : innermost_link(subject));
	/* It is no return address, but will be looked up as one. */
	if (first && first < user->count)
		user->addresses[first]++;
}

/* From `at` up to the next change of context. Returns how many. */
static size_t copy_addresses(uint64_t *to, const struct cursor chain, size_t at)
{
	size_t count = 0;

	for (uint64_t entry;
	     at < chain.left && (entry = load_u64(chain.at + at, chain.swapped)) < PERF_CONTEXT_MAX;
	     at += sizeof entry)
		to[count++] = entry;
	return count;
}

static struct walked_stack split_chain(struct walker *walker, const struct subject *subject)
{
	const struct sample *sample = subject->sample;
	struct chain user = { walker->chained, 0, sample_stop_reason(sample) };
	uint64_t context = sample_in_kernel(sample) ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	unsigned depth_limit = sample->event->attr.sample_max_stack;
	size_t kernel_count = 0, entries = 0, first = 0;

	for (size_t at = 0; at < sample->chain.left; at += sizeof(uint64_t)) {
		uint64_t entry = load_u64(sample->chain.at + at, sample->chain.swapped);

		entries += entry < PERF_CONTEXT_MAX;
		if (entry < PERF_CONTEXT_MAX && context == PERF_CONTEXT_USER) {
			size_t count =
				copy_addresses(user.addresses + user.count, sample->chain, at);

			user.count += count;
			entries += count - 1;
			at += (count - 1) * sizeof entry;
		} else if (entry < PERF_CONTEXT_MAX && context == PERF_CONTEXT_KERNEL) {
			walker->kernel[kernel_count++] = entry;
		} else if (entry == PERF_CONTEXT_USER && user.count > first) {
			/* PowerPC starts again with the code that a signal interrupted. */
			fix_up_chain(subject, &user, first);
			first = user.count;
			if (stop_reason_is_cut(user.stop))
				break;
		} else if (entry >= PERF_CONTEXT_MAX) {
			context = entry;
		}
	}
	if (!sample->event->resolved_chains && !sample->event->has_stop_reasons &&
	    entries == (depth_limit ? depth_limit : DEFAULT_KERNEL_DEPTH))
		user.stop = STOP_DEPTH_LIMIT;
	fix_up_chain(subject, &user, first);
	return (struct walked_stack){
		.kernel = walker->kernel,
		.user = user.addresses,
		.kernel_count = kernel_count,
		.user_count = user.count,
		.user_has_lookup_addresses = sample->event->resolved_chains,
		.stop = user.stop,
	};
}

static bool lacks_its_memory(const struct sample *sample, struct process *process, uint64_t pc)
{
	if (!sample_in_kernel(sample))
		process->may_lack_memory = false;
	else if (sample->separate_copy.report && sample->separate_copy.report->program_is_gone)
		return true;
	return process->may_lack_memory &&
	       ((!sample->user_stack.left && !sample->separate_copy.count) ||
		!mappings_find(&process->mappings, pc));
}

/* A uretprobe makes its function return to a page of the kernel's, and keeps the true address. */
static void notice_return_probe(const struct process *process, uint64_t pc, struct chain *unwound)
{
	const struct mapping *mapping = mappings_find(&process->mappings, pc);

	if (!mapping || !text_equals(mapping->binary->origin.path, "[uprobes]"))
		return;
	if (unwound->count > 1 && unwound->addresses[unwound->count - 1] == pc - 1)
		unwound->count--;
	unwound->stop = STOP_RETURN_PROBE;
}

static struct chain unwind_from(struct walker *walker, const struct subject *subject,
				const struct registers *start, uint64_t *addresses, size_t limit,
				struct hosted_frames *hosted)
{
	const struct separate_copy *separate = &subject->sample->separate_copy;
	const struct walk_report *report = separate->report;
	const struct arch *arch = subject->code.arch;
	struct stack_copy copy = stack_copy_of(subject->sample, start->values[arch->sp]);
	struct unwind_request request = { arch, &subject->space, start, &copy,
					  .go = report && report->knows_go ? &report->go : NULL };
	struct chain unwound = { .addresses = addresses };

	request.stack_pointers = subject->has_languages ? walker->stack_pointers : NULL;

	struct unwind_result result =
		subject->has_languages ? language_walk(walker->rules, request, subject->process,
						       subject->sample, &unwound, limit, hosted)
				       : unwind_stack(walker->rules, &request, addresses, limit);

	unwound.count = result.count;
	unwound.stop = result.stop;
	if (stop_reason_is_cut(result.stop))
		notice_return_probe(subject->process, result.last_pc, &unwound);
	if (result.stop == STOP_BAD_FRAME && !register_is_known(start, arch->fp))
		unwound.stop = STOP_REGISTERS_UNKNOWN;
	if (separate->was_lost && result.stop != STOP_ROOT)
		unwound.stop = STOP_COPY_LOST;
	if (walker->hints && report && report->pc == start->pc)
		hint_writer_learn(walker->hints, report, subject->process, &subject->code, &unwound,
				  result.last_pc);
	return unwound;
}

/* The copy is of the moment of the interrupt, so only the registers of that moment fit it. */
static void allow_for_skid(struct walker *walker, const struct subject *subject, size_t limit,
			   struct chain *unwound)
{
	const struct walk_report *report = subject->sample->separate_copy.report;
	const struct arch *arch = subject->code.arch;
	struct registers later = subject->registers;
	bool has_own_sp = later.values[arch->sp] != report->sp;

	if (arch_has_link_register(arch) || (!has_own_sp && later.pc == report->pc))
		return;
	later.pc = report->pc;
	register_set(&later, arch->sp, report->sp);
	register_set(&later, arch->fp, report->fp);

	struct chain at_interrupt = unwind_from(walker, subject, &later, walker->at_interrupt,
						size_min(limit, COUNT_OF(walker->at_interrupt)),
						&walker->hosted_at_interrupt);

	precise_reconcile(&subject->space, unwound, &at_interrupt, has_own_sp, limit);
	if (subject->has_languages)
		language_walk_reconcile(unwound, &walker->hosted, &at_interrupt,
					&walker->hosted_at_interrupt);
}

/* Beside a large copy, the chain is only a second way, for when that ends. */
static void go_on_by_chain(const struct subject *subject, const struct chain *chain, size_t limit,
			   struct chain *unwound)
{
	const struct chain before = *unwound;
	bool is_second_way = subject->code.doubts_unlisted;

	if (is_second_way && before.stop != STOP_COPY_ENDED)
		return;
	chain_continue(&subject->code, chain, limit, unwound);
	if (!is_second_way || unwound->stop == STOP_DEPTH_LIMIT)
		return;

	const struct unwind_rule *last = unwind_rule_in_use(
		subject->code.cache, &subject->space, unwound->addresses[unwound->count - 1], true);

	unwound->stop = unwound->count > before.count && last->kind == RULE_ROOT ? STOP_ROOT
										 : STOP_COPY_ENDED;
}

static void take_languages(struct walker *walker, const struct subject *subject, size_t limit,
			   struct chain *unwound)
{
	size_t room = walker_room(subject->sample), kernel = subject->sample->chain.left / 8;
	struct hosted_frames *hosted = &walker->hosted;
	struct walk_size kept = language_walk_fit(subject->process, unwound, hosted, limit,
						  room - size_min(kernel, room));

	if (kept.native < unwound->count || kept.hosted < hosted->count)
		unwound->stop = STOP_DEPTH_LIMIT;
	unwound->count = kept.native;
	hosted->count = kept.hosted;
	array_for_each (frame, hosted)
		if (frame->place == PLACE_CUT && frame->host + 1 < unwound->count)
			unwound->stop = STOP_LANGUAGE_FRAMES;
}

static void unwind_user_part(struct walker *walker, const struct subject *subject, size_t limit,
			     struct walked_stack *stack)
{
	const struct sample *sample = subject->sample;
	const struct arch *arch = subject->code.arch;
	const struct chain chain = { walker->chained, stack->user_count, stack->stop };

	if (!subject->can_unwind) {
		if (!chain.count && !sample_in_kernel(sample))
			walker->chained[stack->user_count++] = sample->ip;
		if (!chain.count)
			stack->stop = STOP_UNKNOWN_ARCHITECTURE;
		return;
	}
	/* Workers that the kernel starts for a process, such as io_uring's, have blank registers.
	 */
	if (lacks_its_memory(sample, subject->process, subject->registers.pc) ||
	    (!subject->registers.pc && !subject->registers.values[arch->sp])) {
		stack->user_count = 0;
		stack->stop = STOP_ROOT;
		return;
	}

	if (sample->separate_copy.was_skipped) {
		walker->chained[0] = subject->registers.pc;
		stack->user_count = 1;
		stack->stop = STOP_STACK_SKIPPED;
		return;
	}

	size_t most_shown = limit;

	limit = subject->has_languages ? COUNT_OF(walker->stack_pointers)
				       : size_min(limit, COUNT_OF(walker->unwound));

	struct chain unwound = unwind_from(walker, subject, &subject->registers, walker->unwound,
					   limit, &walker->hosted);

	if (sample->event->attr.precise_ip && sample->separate_copy.report)
		allow_for_skid(walker, subject, limit, &unwound);
	if (chain.count && unwound.stop != STOP_ROOT && unwound.stop != STOP_DEPTH_LIMIT)
		go_on_by_chain(subject, &chain, limit, &unwound);
	if (subject->has_languages)
		take_languages(walker, subject, most_shown, &unwound);
	stack->user = unwound.addresses;
	stack->user_count = unwound.count;
	stack->user_has_lookup_addresses = true;
	stack->stop = unwound.stop;
}

static void cut_to(struct walked_stack *stack, size_t limit)
{
	if (stack->kernel_count + stack->user_count <= limit)
		return;
	stack->kernel_count = size_min(stack->kernel_count, limit);
	stack->user_count = limit - stack->kernel_count;
	stack->stop = STOP_DEPTH_LIMIT;
}

/* Until execve returns, a chain goes on in the program that called it. That one's stack is gone, so
 * there is nothing to unwind in a copy. */
static struct process *process_of_stack(struct process *process, const struct sample *sample)
{
	struct cursor chain = sample->chain;

	if (!process->before_exec || sample->user_registers.mask)
		return process;
	while (chain.left && cursor_u64(&chain) != PERF_CONTEXT_USER)
		;
	return chain.left && !mappings_find(&process->mappings, cursor_u64(&chain))
		       ? process->before_exec
		       : process;
}

struct walked_stack walker_walk(struct walker *walker, const struct sample *sample,
				struct process **process, size_t limit)
{
	struct subject subject; /* set field by field, as `registers` is large */

	subject.sample = sample;
	subject.process = *process = process_of_stack(*process, sample);
	describe_subject(walker, &subject);

	struct walked_stack stack = split_chain(walker, &subject);
	bool kernel_part_is_cut = stack.stop == STOP_DEPTH_LIMIT && !stack.user_count;

	hosted_frames_decode((*process)->machine->recording, sample, &walker->hosted);
	if (subject.has_copy && !kernel_part_is_cut) {
		if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE)
			stack.stop = STOP_ROOT; /* a kernel thread, or one whose memory is gone */
		else
			unwind_user_part(walker, &subject,
					 limit - size_min(stack.kernel_count, limit), &stack);
	}
	stack.hosted = walker->hosted.items;
	stack.hosted_count = walker->hosted.count;
	if (!stack.hosted_count)
		cut_to(&stack, limit);
	if (sample->user_chain_is_lost && !stop_reason_is_cut(stack.stop))
		stack.stop = STOP_CHAIN_LOST;
	/* Where simpleperf has unwound a copy, it leaves no registers, as a kernel thread does. */
	if (stack.stop == STOP_ROOT && !sample->user_registers.mask &&
	    (*process)->machine->recording->made_by_simpleperf)
		stack.stop = STOP_UNKNOWN;
	return stack;
}

static size_t add_context(uint64_t *chain, uint64_t context, const uint64_t *addresses,
			  size_t count)
{
	if (!count)
		return 0;
	*chain = context;
	memcpy(chain + 1, addresses, count * sizeof *chain);
	return count + 1;
}

void walker_encode_sample(struct walker *walker, struct buffer *out, const struct sample *sample,
			  const struct walked_stack *stack)
{
	uint64_t *chain = walker->stored;
	size_t length = add_context(chain, PERF_CONTEXT_KERNEL, stack->kernel, stack->kernel_count);
	uint64_t *user = chain + length + 1;
	size_t start = out->count;

	length += add_context(chain + length, PERF_CONTEXT_USER, stack->user, stack->user_count);
	for (size_t i = 1; i < stack->user_count && !stack->user_has_lookup_addresses; i++)
		user[i]--;
	sample_encode_unwound(out, sample, chain, length, stack->stop);
	hosted_frames_encode(out, start, stack->hosted, stack->hosted_count);
}

void walker_make_registers(const struct walker *walker, struct frame_registers known,
			   uint64_t values[3], struct sample_registers *registers)
{
	bool is_wide = known.sp > UINT32_MAX;
	const struct arch *arch = is_wide ? walker->wide_arch : walker->narrow_arch;
	size_t count = 0;

	*registers = (struct sample_registers){ .abi = is_wide ? PERF_SAMPLE_REGS_ABI_64
							       : PERF_SAMPLE_REGS_ABI_32 };
	for (unsigned number = 0; arch && count < 3 && number < arch->perf_register_count;
	     number++) {
		uint8_t ours = arch->from_perf[number];

		values[count] = ours == arch->sp   ? known.sp
				: ours == arch->pc ? known.pc
				: ours == arch->fp ? known.fp
						   : 0;
		registers->mask |= (uint64_t)(values[count] != 0) << number;
		count += values[count] != 0;
	}
	registers->values = cursor_over(values, count * sizeof *values, false);
}

uint64_t walker_stack_pointer(const struct walker *walker, const struct sample *sample)
{
	const struct sample_registers *stored = &sample->user_registers;
	const struct arch *arch =
		stored->abi == PERF_SAMPLE_REGS_ABI_64 ? walker->wide_arch : walker->narrow_arch;
	struct registers registers;

	return arch && arch_load_registers(arch, stored->mask, stored->values, &registers)
		       ? registers.values[arch->sp]
		       : 0;
}

void walker_free(struct walker *walker)
{
	if (!walker)
		return;
	rule_cache_free(walker->rules);
	array_free(&walker->hosted);
	array_free(&walker->hosted_at_interrupt);
	free(walker);
}
