#include "record/recorder/syscall_cpus.h"

bool syscall_cpus_take(struct syscall_cpus *cpus, const struct sample *sample)
{
	if (!cpus->chosen->count)
		return true;

	enum syscall_half half = cpus->events->terms.items[sample->event->index].syscall_half;
	bool is_chosen = id_list_has(cpus->chosen, sample->cpu);

	if (!half)
		return is_chosen;

	uint32_t *is_in_call = map_slot(&cpus->is_in_stored_call, (uint32_t)sample->tid, 0);
	bool ends_stored_call = half == SYSCALL_EXIT && *is_in_call == true;

	*is_in_call = half == SYSCALL_ENTRY && is_chosen;
	return is_chosen || ends_stored_call;
}
