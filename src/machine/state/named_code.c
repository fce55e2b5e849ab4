#include "machine/state/named_code.h"

#include "machine/state/machine.h"

/* A location's key has room for no more. */
enum { MOST_NAMES = 1 << 24 };

static int latest_first(const void *left, const void *right, void *context)
{
	const struct code_name *names = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return names[a].since != names[b].since ? COMPARE(names[b].since, names[a].since)
						: COMPARE(b, a);
}

static void apply(struct machine *machine, uint32_t index)
{
	const struct code_name *name = &machine->recording->code_names.items[index];
	struct process *process = machine_thread(machine, name->pid, name->pid)->process;
	const struct mapped_file memory = { .pid = name->pid,
					    .tid = name->pid,
					    .start = name->start,
					    .size = name->size,
					    .executable = true,
					    .path = "//anon" };
	struct binary *binary =
		process->jitdump ? process->jitdump : catalog_find(machine->catalog, &memory);

	mappings_replace_whole(
		&process->named_code,
		(struct mapping){ name->start, name->start + name->size, index, binary });
	machine_note_change(machine, &process->mappings);
}

void named_code_catch_up(struct machine *machine, uint64_t time)
{
	struct named_code *state = &machine->named_code;
	struct code_name *names = machine->recording->code_names.items;
	size_t count = size_min(machine->recording->code_names.count, MOST_NAMES);

	if (state->seen < count) {
		while (state->seen < count)
			array_push(&state->pending, (uint32_t)state->seen++);
		qsort_r(state->pending.items, state->pending.count, sizeof(uint32_t), latest_first,
			names);
	}
	while (state->pending.count && names[*array_last(&state->pending)].since <= time)
		apply(machine, state->pending.items[--state->pending.count]);
}
