#include "profile/tally.h"

struct needs {
	bool comm, thread, process, cpu, stack;
};

static uint32_t context_of(struct tally *tally, struct machine *machine, const struct needs *needs,
			   const struct resolved_sample *resolved)
{
	const struct thread *thread = resolved->thread;
	struct sample_context context = {
		.comm = needs->comm ? thread->comm : NULL,
		.thread = needs->thread ? thread : NULL,
		.main_thread =
			needs->process ? machine_thread(machine, thread->pid, thread->pid) : NULL,
		.cpu = needs->cpu ? resolved->sample.cpu : 0,
		.event = resolved->sample.event->index,
	};

	return intern(&tally->contexts, &context, sizeof context);
}

void tally_add(struct tally *tally, struct tally_entry entry)
{
	uint32_t *index = map_slot(&tally->entry_by_key,
				   (uint64_t)entry.context << 32 | entry.stack, entry.leaf);

	if (*index == MAP_ABSENT) {
		*index = (uint32_t)tally->entries.count;
		array_push(&tally->entries, entry);
	} else {
		weight_add(&tally->entries.items[*index].weight, entry.weight);
	}
}

bool tally_samples(struct tally *tally, struct session *session,
		   const struct profile_settings *settings, struct error *error)
{
	const struct sort_order *sort = &settings->sort;
	const struct needs needs = {
		.comm = sort_order_has(sort, SORT_COMM),
		.thread = sort_order_has(sort, SORT_PID) || sort_order_has(sort, SORT_TID),
		.process = sort_order_has(sort, SORT_TGID),
		.cpu = sort_order_has(sort, SORT_CPU),
		.stack = settings->children || settings->graph.style != GRAPH_NONE,
	};
	struct resolved_sample resolved;
	enum read_result result;

	while ((result = session_next(session, &resolved, error)) == READ_ONE) {
		struct weight weight = { resolved.sample.period, 1 };
		uint32_t event = resolved.sample.event->index;

		while (tally->event_totals.count <= event)
			array_push(&tally->event_totals, (struct weight){ 0 });
		weight_add(&tally->event_totals.items[event], weight);
		if (!filter_takes_thread(&session->filter, resolved.thread))
			continue;

		struct stack stack =
			needs.stack ? session_stack(session, &resolved) : (struct stack){ 0 };

		tally_add(tally,
			  (struct tally_entry){
				  .context = context_of(tally, session->machine, &needs, &resolved),
				  .stack = intern(&tally->stacks, stack.locations,
						  stack.count * sizeof(uint32_t)),
				  .leaf = resolved.location,
				  .weight = weight,
			  });
	}
	return result == READ_END;
}

struct tally tally_take_entries(struct tally *tally)
{
	struct tally taken = *tally;

	*tally = (struct tally){ .event_totals = taken.event_totals, .contexts = taken.contexts };
	return (struct tally){ .entries = taken.entries,
			       .stacks = taken.stacks,
			       .entry_by_key = taken.entry_by_key };
}

void tally_free(struct tally *tally)
{
	array_free(&tally->entries);
	array_free(&tally->event_totals);
	interner_free(&tally->contexts);
	interner_free(&tally->stacks);
	map_free(&tally->entry_by_key);
}
