#include "machine/store.h"

#include "binary/buildid_cache.h"
#include "binary/vdso.h"

#include <stdio.h>

struct store {
	struct recording *recording;
	struct buffer *out;
	const uint64_t *max_stack;
	struct catalog *catalog;
	struct machine *machine;
	struct walker *walker;
	bool keeps_all_binaries; /* stacks that are stored as they come may lead into any */
	struct cache_filler *cache; /* may be NULL */
	ARRAY(bool) is_kept; /* by binary id */
	struct store_totals totals;
	uint64_t chain[MOST_STORED_FRAMES];
};

struct store *store_new(struct recording *recording, struct buffer *out,
			const struct store_settings *settings)
{
	struct store *store = allocate_zeroed(1, sizeof *store);
	struct catalog_settings search = { .buildid_dir = settings->buildid_dir, .live = true };

	store->recording = recording;
	store->out = out;
	store->max_stack = settings->max_stack;
	store->catalog = catalog_new(&search);
	store->machine = machine_new(store->catalog, recording);
	store->walker = walker_new(recording->arch);
	array_for_each (event, &recording->events)
		store->keeps_all_binaries |= event_has_stacks(*event) && !(*event)->resolved_chains;
	if (settings->buildid_dir)
		store->cache = cache_filler_new(settings->buildid_dir);
	return store;
}

static const char *listed_name(const struct binary *binary)
{
	if (binary->kind == BINARY_VDSO && sizeof(void *) == 8 && vdso_is_32_bit(&binary->origin))
		return "[vdso32]";
	return binary->kind == BINARY_KERNEL ? KERNEL_NAME : binary->origin.path;
}

/* Accepts NULL. */
static void keep(struct store *store, struct binary *binary)
{
	if (!binary || !binary->build_id.size)
		return;
	while (store->is_kept.count <= binary->id)
		array_push(&store->is_kept, false);
	if (store->is_kept.items[binary->id])
		return;
	store->is_kept.items[binary->id] = true;

	const char *name = listed_name(binary);
	struct recorded_binary listed = {
		.path = arena_copy_text(&store->recording->arena, name, strlen(name)),
		.build_id = binary->build_id,
		.in_kernel = binary_is_in_kernel(binary),
	};

	array_push(&store->recording->binaries, listed);
	if (store->cache)
		cache_filler_add(store->cache, binary);
}

static void keep_kernel_binaries(struct store *store, const uint64_t *addresses, size_t count)
{
	for (size_t i = 0; i < count; i++)
		keep(store, machine_kernel_binary_at(store->machine, addresses[i]));
}

static void keep_user_binaries(struct store *store, const struct process *process,
			       const uint64_t *addresses, size_t count)
{
	const struct mapping *mapping = NULL;

	for (size_t i = 0; i < count; i++) {
		if (mapping && mapping->start <= addresses[i] && addresses[i] < mapping->end)
			continue;
		mapping = mappings_find(&process->mappings, addresses[i]);
		keep(store, mapping ? mapping->binary : NULL);
	}
}

static void keep_branch_binaries(struct store *store, const struct process *process,
				 struct cursor branches)
{
	while (branches.left) {
		struct branch branch = branch_next(&branches);
		const uint64_t ends[] = { branch.from, branch.to };

		keep_user_binaries(store, process, ends, COUNT_OF(ends));
		keep_kernel_binaries(store, ends, COUNT_OF(ends));
	}
}

static void copy_record(struct store *store, const struct record *record)
{
	buffer_add(store->out, record->body.at - RECORD_HEADER_SIZE,
		   RECORD_HEADER_SIZE + record->body.left);
}

static size_t add_context(uint64_t *chain, uint64_t context, const uint64_t *addresses,
			  size_t count)
{
	if (!count)
		return 0;
	*chain = context;
	memcpy(chain + 1, addresses, count * sizeof *chain);
	return count + 1;
}

static void store_unwound(struct store *store, const struct sample *sample,
			  const struct walked_stack *stack)
{
	size_t length =
		add_context(store->chain, PERF_CONTEXT_KERNEL, stack->kernel, stack->kernel_count);
	uint64_t *user = store->chain + length + 1;

	length += add_context(store->chain + length, PERF_CONTEXT_USER, stack->user,
			      stack->user_count);
	for (size_t i = 1; i < stack->user_count && !stack->user_has_lookup_addresses; i++)
		user[i]--;
	sample_encode_unwound(store->out, sample, store->chain, length, stack->stop);
	store->totals.stacks_by_stop[stack->stop]++;
}

static void note_time(struct recording *recording, uint64_t time)
{
	if (!recording->first_sample_time || time < recording->first_sample_time)
		recording->first_sample_time = time;
	if (time > recording->last_sample_time)
		recording->last_sample_time = time;
}

static void encode_sample(struct store *store, const struct sample *sample,
			  const struct record *record)
{
	struct process *process = machine_thread(store->machine, sample->pid, sample->tid)->process;

	store->totals.samples++;
	note_time(store->recording, sample->time);
	if (sample_in_kernel(sample))
		keep_kernel_binaries(store, &sample->ip, 1);
	else
		keep_user_binaries(store, process, &sample->ip, 1);
	keep_branch_binaries(store, process, sample->branches);

	if (!store->recording->events.items[sample->event->index]->resolved_chains) {
		copy_record(store, record);
		return;
	}

	uint64_t most = store->max_stack[sample->event->index];
	size_t room = sample_chain_room(sample) - 2; /* for the two contexts */
	struct walked_stack stack = walker_walk(store->walker, sample, process,
						most && most < room ? (size_t)most : room);

	keep_kernel_binaries(store, stack.kernel, stack.kernel_count);
	keep_user_binaries(store, process, stack.user, stack.user_count);
	store_unwound(store, sample, &stack);
}

/* An event has an id for each thread and CPU, more than a pipe's header holds. One is stored. */
void store_sample(struct store *store, const struct sample *sample, const struct record *record)
{
	const struct event *stored = store->recording->events.items[sample->event->index];
	size_t id_at = store->out->count + RECORD_HEADER_SIZE;

	encode_sample(store, sample, record);
	if (stored->ids.count == 1)
		memcpy(store->out->items + id_at, stored->ids.items, sizeof *stored->ids.items);
}

static void add_mapping(struct store *store, struct mapped_file file,
			const struct record_origin *origin)
{
	const struct event *event = store->recording->events.items[0];
	struct binary *binary = machine_map(store->machine, &file);

	if (binary)
		file.build_id = binary->build_id;
	if (store->keeps_all_binaries)
		keep(store, binary);
	record_encode_mmap(store->out, event, &file, origin);
}

void store_record(struct store *store, const struct record *record)
{
	struct record_origin origin;
	struct mapped_file file;

	if (!record_decode_origin(record, &origin))
		return;
	/* Mappings and the like come from an event of their own, which is not stored. */
	if (!recording_find_event(store->recording, origin.id))
		origin.id = store->recording->events.items[record->event->index]->ids.items[0];
	if (record->type == PERF_RECORD_MMAP2 && record_decode_mmap(record, &file))
		add_mapping(store, file, &origin);
	else if (machine_apply(store->machine, record))
		record_encode_copy(store->out, record, &origin);
}

static struct record_origin origin_before_all(const struct store *store)
{
	return (struct record_origin){ .id = store->recording->events.items[0]->ids.items[0] };
}

void store_mapping(struct store *store, const struct mapped_file *file)
{
	struct record_origin origin = origin_before_all(store);

	add_mapping(store, *file, &origin);
}

void store_name(struct store *store, int32_t pid, int32_t tid, const char *name)
{
	struct record_origin origin = origin_before_all(store);
	char comm[16]; /* as the kernel keeps it */

	snprintf(comm, sizeof comm, "%s", name);
	record_encode_comm(store->out, store->recording->events.items[0],
			   &(struct comm_record){ .pid = pid, .tid = tid, .name = comm }, &origin);
}

void store_command(struct store *store, int32_t pid, const char *name)
{
	store_name(store, pid, pid, name);
	machine_thread(store->machine, pid, pid)->process->may_be_in_exec = true;
}

uint64_t store_stack_pointer(const struct store *store, const struct sample *sample)
{
	return walker_stack_pointer(store->walker, sample);
}

const struct store_totals *store_totals(const struct store *store)
{
	return &store->totals;
}

bool store_finish(struct store *store, struct error *error)
{
	bool cached = !store->cache || cache_filler_finish(store->cache, error);

	array_free(&store->is_kept);
	walker_free(store->walker);
	machine_free(store->machine);
	catalog_free(store->catalog);
	free(store);
	return cached;
}
