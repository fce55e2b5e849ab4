#include "record/encode/binary_list.h"

#include "binary/elf/vdso.h"

/* The name that perf looks for. */
static const char *listed_name(const struct binary *binary)
{
	if (binary->kind == BINARY_VDSO && sizeof(void *) == 8 && vdso_is_32_bit(&binary->origin))
		return "[vdso32]";
	return binary->kind == BINARY_KERNEL ? KERNEL_NAME : binary->origin.path;
}

/* Returns whether it was not listed before. */
static bool mark_listed(struct binary_list *list, const struct recorded_binary *binary)
{
	struct buffer key = { 0 };
	size_t known = list->listed.values.count;

	buffer_add(&key, binary->build_id.bytes, BUILD_ID_MAX);
	buffer_add_text(&key, binary->path);

	bool is_new = intern(&list->listed, key.items, key.count) == known;

	array_free(&key);
	return is_new;
}

void binary_list_add(struct binary_list *list, struct binary *binary)
{
	if (!binary || binary->is_listed)
		return;
	binary->is_listed = true;
	if ((!list->prepare || list->prepare(list->context, binary)) && list->cache)
		cache_filler_add(list->cache, binary);

	struct recorded_binary listed = { .path = listed_name(binary),
					  .build_id = binary->build_id,
					  .in_kernel = binary_is_in_kernel(binary) };
	/* Another writer may have listed it under another name. */
	bool was_listed =
		binary->origin.build_id.size &&
		interner_find(&list->taken_over, listed.build_id.bytes, BUILD_ID_MAX) != MAP_ABSENT;

	if (!list->recording || !listed.build_id.size || was_listed || !mark_listed(list, &listed))
		return;
	listed.path = arena_copy_string(&list->recording->arena, listed.path);
	array_push(&list->recording->binaries, listed);
}

static void add_kernel_addresses(struct binary_list *list, const uint64_t *addresses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		binary_list_add(list, machine_kernel_binary_at(list->machine, addresses[i]));
}

static void add_user_addresses(struct binary_list *list, const struct process *process,
			       const uint64_t *addresses, size_t count)
{
	const struct mapping *mapping = NULL;

	for (size_t i = 0; i < count; i++) {
		if (mapping && mapping->start <= addresses[i] && addresses[i] < mapping->end)
			continue;
		mapping = mappings_find(&process->mappings, addresses[i]);
		binary_list_add(list, mapping ? mapping->binary : NULL);
	}
}

void binary_list_add_sample(struct binary_list *list, const struct process *process,
			    const struct sample *sample, const struct walked_stack *stack)
{
	add_kernel_addresses(list, stack->kernel, stack->kernel_count);
	add_user_addresses(list, process, stack->user, stack->user_count);
	if (sample_in_kernel(sample))
		add_kernel_addresses(list, &sample->ip, 1);
	else
		add_user_addresses(list, process, &sample->ip, 1);
	for (struct cursor branches = sample->branches; branches.left;) {
		struct branch branch = branch_next(&branches);
		const uint64_t ends[] = { branch.from, branch.to };

		add_user_addresses(list, process, ends, COUNT_OF(ends));
		add_kernel_addresses(list, ends, COUNT_OF(ends));
	}
}

void binary_list_take_over(struct binary_list *list, const struct recorded_binary *binary)
{
	intern(&list->taken_over, binary->build_id.bytes, BUILD_ID_MAX);
	array_push(&list->recording->binaries, *binary);
}

void binary_list_restart(struct binary_list *list)
{
	array_for_each (binary, &list->machine->catalog->binaries)
		(*binary)->is_listed = false;
	interner_free(&list->listed);
	if (list->recording)
		list->recording->binaries.count = 0;
}

bool binary_list_finish(struct binary_list *list, struct error *error)
{
	interner_free(&list->listed);
	interner_free(&list->taken_over);
	return !list->cache || cache_filler_finish(list->cache, error);
}
