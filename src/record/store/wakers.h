/* Works out from its kernel frames whether a waking is the running thread's doing, or that of an
 * interrupt, which only borrows that thread's CPU. */
#pragma once

#include "capture/bpf/scheduler.h"
#include "machine/state/machine.h"

/* Set `machine`, and leave the rest as zeroes. */
struct wakers {
	struct machine *machine;
	struct map role_by_address;
};

/* Reads the kernel's names, which takes too long for when records are coming. */
void wakers_prepare(struct wakers *wakers);

/* The waker, without plumb's own frames. An interrupt has the ids 0, and only its own frames. */
struct waiting_thread wakers_identify(struct wakers *wakers, const struct waking *waking,
				      bool *is_interrupt);

void wakers_free(struct wakers *wakers);
