/* Finds the threads that do next to nothing but wait for work. */
#pragma once

#include "session/stage.h"

/* All zeroes knows of none. */
struct idle_threads {
	ARRAY(struct thread_time) times;
	struct map index_by_tid;
};

/* For a first session, by the wall clock. */
struct stage idle_threads_finding_stage(struct idle_threads *threads);
/* For a later one, which it keeps them out of. */
struct stage idle_threads_dropping_stage(struct idle_threads *threads);

void idle_threads_free(struct idle_threads *threads);
