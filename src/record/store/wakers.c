#include "record/store/wakers.h"

#include "binary/symbols/symbols.h"

enum role {
	ROLE_ORDINARY,
	ROLE_TRACING,
	ROLE_RECEIVING,
	ROLE_SOFT_INTERRUPT,
	ROLE_INTERRUPT,
	ROLE_RETURN_TO_USER
};

static enum role role_of_function(const char *name)
{
	static const char *const interrupts[] = {
		"sysvec_",     "asm_sysvec_",	"common_interrupt", "asm_common_interrupt",
		"fred_extint", "el1_interrupt", "el0_interrupt",    "el1h_64_irq",
		"el0t_64_irq", "el0t_32_irq",	"do_IRQ",	    "timer_interrupt",
		"do_irq",
	};

	if (!name || text_starts_with(name + strspn(name, "_"), "bpf_") ||
	    text_starts_with(name, "__traceiter_"))
		return ROLE_TRACING;
	/* On its way back from an interrupt a thread takes signals, and may end. */
	if (strstr(name, "exit_to_user_mode") || text_equals(name, "do_exit") ||
	    text_equals(name, "get_signal"))
		return ROLE_RETURN_TO_USER;
	if (text_equals(name, "net_rx_action"))
		return ROLE_RECEIVING;
	if (text_starts_with(name, "handle_softirqs") || text_equals(name, "__do_softirq"))
		return ROLE_SOFT_INTERRUPT;
	for (size_t i = 0; i < COUNT_OF(interrupts); i++)
		if (text_starts_with(name, interrupts[i]))
			return ROLE_INTERRUPT;
	return ROLE_ORDINARY;
}

static enum role role_at(struct wakers *wakers, uint64_t return_address)
{
	uint32_t *role = map_slot(&wakers->role_by_address, return_address, 0);

	if (*role == MAP_ABSENT) {
		struct binary *binary = machine_kernel_binary_at(wakers->machine, return_address);

		*role = role_of_function(binary ? symbols_at(binary, return_address - 1).name
						: NULL);
	}
	return *role;
}

void wakers_prepare(struct wakers *wakers)
{
	if (wakers->machine->kernel_binary)
		symbols_of(wakers->machine->kernel_binary);
}

/* Where one was entered, or `end`. Any thread may be left to do a soft interrupt's work. But one
 * that receives a packet there, and was not interrupted, has sent it to its own machine. */
static const uint64_t *find_interrupt(struct wakers *wakers, const uint64_t *frame,
				      const uint64_t *end)
{
	for (bool is_receiving = false; frame < end; frame++) {
		enum role role = role_at(wakers, *frame);

		is_receiving |= role == ROLE_RECEIVING;
		if (role == ROLE_RETURN_TO_USER)
			break;
		if (role == ROLE_INTERRUPT || (role == ROLE_SOFT_INTERRUPT && !is_receiving))
			return frame;
	}
	return end;
}

struct waiting_thread wakers_identify(struct wakers *wakers, const struct waking *waking,
				      bool *is_interrupt)
{
	struct waiting_thread waker = waking->thread;
	const uint64_t *end = waker.kernel_frames + waker.kernel_frame_count;
	const uint64_t *first = waker.kernel_frames;

	while (first < end && role_at(wakers, *first) == ROLE_TRACING)
		first++;

	const uint64_t *entry = find_interrupt(wakers, first, end);

	*is_interrupt = entry < end;
	/* Without names there is no telling, so it is nobody. */
	if (*is_interrupt || first == end)
		return (struct waiting_thread){ .kernel_frames = first,
						.kernel_frame_count =
							(size_t)(entry - first) + *is_interrupt };
	waker.kernel_frames = first;
	waker.kernel_frame_count = (size_t)(end - first);
	waker.has_registers = waking->kind == WAKER_RECORDED;
	return waker;
}

void wakers_free(struct wakers *wakers)
{
	map_free(&wakers->role_by_address);
}
