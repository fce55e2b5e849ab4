#include "machine/used_binaries.h"

#include "binary/vdso.h"

void used_binaries_add(struct used_binaries *used, struct binary *binary)
{
	if (!binary || binary->is_listed)
		return;
	binary->is_listed = true;
	used->take(used->context, binary);
}

static void add_kernel_addresses(struct used_binaries *used, const uint64_t *addresses,
				 size_t count)
{
	for (size_t i = 0; i < count; i++)
		used_binaries_add(used, machine_kernel_binary_at(used->machine, addresses[i]));
}

static void add_user_addresses(struct used_binaries *used, const struct process *process,
			       const uint64_t *addresses, size_t count)
{
	const struct mapping *mapping = NULL;

	for (size_t i = 0; i < count; i++) {
		if (mapping && mapping->start <= addresses[i] && addresses[i] < mapping->end)
			continue;
		mapping = mappings_find(&process->mappings, addresses[i]);
		used_binaries_add(used, mapping ? mapping->binary : NULL);
	}
}

void used_binaries_add_sample(struct used_binaries *used, const struct process *process,
			      const struct sample *sample)
{
	if (sample_in_kernel(sample))
		add_kernel_addresses(used, &sample->ip, 1);
	else
		add_user_addresses(used, process, &sample->ip, 1);
	for (struct cursor branches = sample->branches; branches.left;) {
		struct branch branch = branch_next(&branches);
		const uint64_t ends[] = { branch.from, branch.to };

		add_user_addresses(used, process, ends, COUNT_OF(ends));
		add_kernel_addresses(used, ends, COUNT_OF(ends));
	}
}

void used_binaries_add_stack(struct used_binaries *used, const struct process *process,
			     const struct walked_stack *stack)
{
	add_kernel_addresses(used, stack->kernel, stack->kernel_count);
	add_user_addresses(used, process, stack->user, stack->user_count);
}

static const char *listed_name(const struct binary *binary)
{
	if (binary->kind == BINARY_VDSO && sizeof(void *) == 8 && vdso_is_32_bit(&binary->origin))
		return "[vdso32]";
	return binary->kind == BINARY_KERNEL ? KERNEL_NAME : binary->origin.path;
}

const struct recorded_binary *recording_list_binary(struct recording *recording,
						    const struct binary *binary)
{
	const char *name = listed_name(binary);
	struct recorded_binary listed = {
		.path = arena_copy_string(&recording->arena, name),
		.build_id = binary->build_id,
		.in_kernel = binary_is_in_kernel(binary),
	};

	array_push(&recording->binaries, listed);
	return array_last(&recording->binaries);
}
