#include "record/call_cpus.h"

bool call_cpus_take(struct call_cpus *cpus, const struct sample *sample)
{
	if (!cpus->chosen->count)
		return true;

	enum call_half half = cpus->events->terms.items[sample->event->index].call_half;
	bool is_chosen = id_list_has(cpus->chosen, sample->cpu);

	if (!half)
		return is_chosen;

	uint32_t *is_in_call = map_slot(&cpus->is_in_stored_call, (uint32_t)sample->tid, 0);
	bool ends_stored_call = half == CALL_EXIT && *is_in_call == true;

	*is_in_call = half == CALL_ENTRY && is_chosen;
	return is_chosen || ends_stored_call;
}
