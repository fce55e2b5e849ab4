/* What each task's turns on a CPU took, and what it waited before each. */
#pragma once

#include "base/statistics.h"

#include <stdbool.h>

struct turn {
	uint64_t waited; /* since its turn before */
	uint64_t delayed; /* of that, the part in which it was ready */
	uint64_t before_migration; /* of that, the part on another CPU's queue */
	uint64_t ran;
};

/* All zeroes has had no turn. */
struct task_times {
	uint64_t left_at, ready_at, migrated_at; /* or 0 */
	char state; /* that it left in */

	struct series runs;
	uint64_t shortest, longest;
	uint64_t ran, slept, waited_for_io, preempted, delayed;
	uint64_t migrations;
};

/* `start` is 0 if it is not known. */
struct turn task_times_add_turn(struct task_times *times, uint64_t start, uint64_t end);

void task_times_leave(struct task_times *times, uint64_t time, char state);
