/* How far a long piece of work has come. Workers write it and any thread may read it. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

struct progress {
	const char *_Atomic step;
	atomic_size_t done;
	atomic_size_t total; /* 0 when not known */
};

/* Both accept NULL. */
static inline void progress_begin(struct progress *progress, const char *step, size_t total)
{
	if (progress) {
		progress->done = 0;
		progress->total = total;
		progress->step = step;
	}
}

static inline void progress_advance(struct progress *progress, size_t amount)
{
	if (progress)
		atomic_fetch_add_explicit(&progress->done, amount, memory_order_relaxed);
}
