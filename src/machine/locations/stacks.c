#include "machine/locations/stacks.h"

#include "base/text.h"
#include "machine/locations/weave.h"

enum role { ROLE_NOT_ASKED, ROLE_ORDINARY, ROLE_UNNAMED, ROLE_ENTRY, ROLE_MAIN };

/* In the kernel, the stubs through which an interrupt or exception enters it. */
static bool is_kernel_entry(const char *symbol)
{
	return text_starts_with(symbol, "asm_") || text_equals(symbol, "el1h_64_irq") ||
	       text_equals(symbol, "el1h_64_sync") || text_equals(symbol, "__irq_svc");
}

/* In user space, the functions with which C libraries and Go start a thread. */
static bool is_thread_entry(const char *symbol)
{
	static const char *const names[] = {
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"libc_start_main_stage2",
		"generic_start_main",
		"_dl_start_user",
		"start_thread",
		"thread_start",
		"start",
		"clone",
		"__clone",
		"clone3",
		"__clone3",
		"__libc_init",
		"_start_main",
		"__start_thread",
		"runtime.goexit",
		"runtime.goexit.abi0",
	};

	return text_is_among(symbol, names, COUNT_OF(names)) ||
	       text_starts_with(symbol, "__libc_start_main@");
}

static enum role role_of(const struct locations *locations, struct location *location)
{
	if (location->role == ROLE_NOT_ASKED) {
		const char *symbol = locations_symbol(locations, location);

		if (!symbol)
			location->role = ROLE_UNNAMED;
		else if (location->in_kernel ? is_kernel_entry(symbol) : is_thread_entry(symbol))
			location->role = ROLE_ENTRY;
		else
			location->role = text_equals(symbol, "main") ? ROLE_MAIN : ROLE_ORDINARY;
	}
	return location->role;
}

/* A chain of frame pointers ends wherever they stop making sense. Its last frame shows whether that
 * was the start of the thread. */
static enum stop_reason classify_end_of_chain(struct locations *locations, const uint32_t *start,
					      const uint32_t *end)
{
	/* The kernel follows a pointer to rubbish, too, before it gives up. */
	while (end - start > 1 && !locations->all.items[end[-1]].binary)
		end--;

	struct location *last = &locations->all.items[end[-1]];
	enum role role = role_of(locations, last);

	return last->binary && (role == ROLE_ENTRY || role == ROLE_UNNAMED) ? STOP_UNKNOWN
									    : STOP_NO_FRAME_POINTER;
}

/* The hardware drops the oldest call when it is full, and does not get it back when it has room
 * again. So a short stack can be cut too, but only names can show that. */
static enum stop_reason classify_end_of_calls(struct locations *locations, uint32_t last,
					      bool is_full)
{
	enum role role = role_of(locations, &locations->all.items[last]);

	return role == ROLE_ORDINARY || (role == ROLE_UNNAMED && is_full) ? STOP_LBR_ENDED
									  : STOP_UNKNOWN;
}

static const char *kernel_symbol_at(struct locations *locations, uint64_t address)
{
	uint32_t id = locations_in_kernel(locations, address, false);
	const struct location *location = &locations->all.items[id];
	const char *symbol = locations_symbol(locations, location);

	return symbol ? symbol : "";
}

/* Above an entry stub is the interrupted instruction, and 32-bit ARM returns from system calls to a
 * function that made no call. It matters only at the start of a function, which is aligned, so
 * most frames need no symbols yet. */
static bool is_exact(struct locations *locations, uint64_t address, uint32_t callee)
{
	return address % 16 == 0 &&
	       (role_of(locations, &locations->all.items[callee]) == ROLE_ENTRY ||
		(address <= UINT32_MAX &&
		 text_ends_with(kernel_symbol_at(locations, address), "ret_fast_syscall")));
}

/* PowerPC's second entry is the link register, which points into the sampled function itself once
 * that has made a call. */
static bool is_stale_link(struct locations *locations, const struct walked_stack *walked)
{
	const char *arch = locations->machine->recording->arch;

	if (!arch || !text_starts_with(arch, "ppc"))
		return false;

	const char *sampled = kernel_symbol_at(locations, walked->kernel[0]);

	return *sampled && sampled == kernel_symbol_at(locations, walked->kernel[1] - 1);
}

static uint32_t *add_kernel_part(struct locations *locations, const struct walked_stack *walked,
				 uint32_t *next)
{
	for (size_t i = 0; i < walked->kernel_count; i++) {
		uint64_t address = walked->kernel[i];

		/* PowerPC's kernel puts 0 in place of an entry that it finds to be no frame. */
		if (i && (!address || (i == 1 && is_stale_link(locations, walked))))
			continue;
		*next = locations_in_kernel(locations, address,
					    i && !is_exact(locations, address, next[-1]));
		next++;
	}
	return next;
}

struct stack stack_of_walk(struct locations *locations, const struct walked_stack *walked,
			   const struct process *process, enum chain_origin kind, size_t limit)
{
	uint32_t *start =
		array_reserve(&locations->stack,
			      walked->kernel_count + walked->user_count + walked->hosted_count + 1);
	uint32_t *next = add_kernel_part(locations, walked, start);
	enum stop_reason stop = walked->stop;

	if (walked->hosted_count) {
		next = start + size_min((size_t)(next - start), limit);
		next += weave_user_part(locations, walked, process, next,
					limit - (size_t)(next - start), &stop);
	} else {
		locations_of_user_part(locations, walked, process, next);
		next += walked->user_count;
	}
	if (stop == STOP_UNKNOWN && walked->user_count && !walked->hosted_count)
		stop = kind == CHAIN_OF_FRAME_POINTERS
			       ? classify_end_of_chain(locations, next - walked->user_count, next)
			       : classify_end_of_calls(locations, next[-1],
						       kind == CHAIN_OF_CALLS_FULL);
	if (stop_reason_is_cut(stop))
		*next++ = locations_cut(locations, stop);
	return (struct stack){ start, (size_t)(next - start) };
}
