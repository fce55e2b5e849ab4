#include "analysis/sched/task_times.h"

struct turn task_times_add_turn(struct task_times *times, uint64_t start, uint64_t end)
{
	struct turn turn = { .ran = start && start < end ? end - start : 0 };

	if (times->ready_at && times->ready_at <= start)
		turn.delayed = start - times->ready_at;
	if (times->ready_at && times->ready_at < times->migrated_at && times->migrated_at < start)
		turn.before_migration = times->migrated_at - times->ready_at;
	if (times->left_at && times->left_at <= start)
		turn.waited = start - times->left_at;
	if (times->runs.count < 1 || turn.ran < times->shortest)
		times->shortest = turn.ran;
	if (turn.ran > times->longest)
		times->longest = turn.ran;
	series_add(&times->runs, (double)turn.ran);
	times->ran += turn.ran;
	times->delayed += turn.delayed;
	*(times->state == 'R'	? &times->preempted
	  : times->state == 'D' ? &times->waited_for_io
				: &times->slept) += turn.waited;
	return turn;
}

void task_times_leave(struct task_times *times, uint64_t time, char state)
{
	times->left_at = time;
	times->state = state;
	times->ready_at = state == 'R' ? time : 0;
	times->migrated_at = 0;
}
