#include "record/store/deferral.h"

#include "base/clock.h"
#include "base/process_memory.h"
#include "capture/host/tasks.h"

enum { USUAL_KEPT_BYTES = 1000, MOST_KEPT_BYTES = 64 << 10, MOST_ANCESTORS = 8 };

/* A burst may use up the rate of that long. The rest is how long a flood counts after its end. */
#define CREDIT_NS (15 * NS_PER_SECOND)
#define MOST_OVERDUE_NS (2 * NS_PER_SECOND)

enum { MOST_STRIDE_BITS = 6 };

/* Its path follows. */
struct kept_mapping {
	struct mapped_file file;
	struct record_origin origin;
};

static uint64_t overdue_ns(uint64_t paid_until, uint64_t now)
{
	return paid_until > now + CREDIT_NS ? paid_until - now - CREDIT_NS : 0;
}

static void charge(uint64_t *paid_until, uint64_t now, uint64_t count, uint64_t rate)
{
	if (*paid_until < now)
		*paid_until = now;
	if (overdue_ns(*paid_until, now) < MOST_OVERDUE_NS)
		*paid_until += count * NS_PER_SECOND / rate;
}

bool deferral_is_on(const struct deferral *deferral, uint64_t now)
{
	return overdue_ns(deferral->mappings_paid_until, now);
}

bool deferral_keeps(struct deferral *deferral, struct process *process,
		    const struct mapped_file *file, const struct record_origin *origin)
{
	const uint64_t now = origin->time;

	if (!deferral->rates.mappings)
		return false;
	charge(&deferral->mappings_paid_until, now, 1, deferral->rates.mappings);
	if (!deferral_is_on(deferral, now) || process->deferred_mappings.count > MOST_KEPT_BYTES)
		return false;
	array_reserve(&process->deferred_mappings, USUAL_KEPT_BYTES);
	buffer_add(&process->deferred_mappings, &(struct kept_mapping){ *file, *origin },
		   sizeof(struct kept_mapping));
	buffer_add(&process->deferred_mappings, file->path, strlen(file->path) + 1);
	return true;
}

/* Each sample has a draw of its own. Once one is taken, so is the rest of that process, and a fixed
 * share of them would favour the processes that run longer. */
bool deferral_takes_sample(struct deferral *deferral, const struct process *process,
			   struct sample *sample)
{
	uint64_t overdue = overdue_ns(deferral->binaries_paid_until, sample->time);

	if (!overdue || !process->deferred_mappings.count)
		return true;

	unsigned bits = overdue < MOST_OVERDUE_NS
				? 1 + (unsigned)(overdue * (MOST_STRIDE_BITS - 1) / MOST_OVERDUE_NS)
				: MOST_STRIDE_BITS;

	deferral->random = hash_mix(deferral->random + sample->time);
	sample_widen_stride(sample, bits);
	return !(deferral->random >> (64 - bits));
}

/* For a process that has ended: one that probably has the same root, as a container's shell does.
 * 0 if there is none, or if that root is ours anyway. */
static int32_t find_stand_in(struct process *process)
{
	struct machine *machine = process->machine;

	if (process_exists(process->pid))
		return 0;
	for (int i = 0; i < MOST_ANCESTORS; i++) {
		process = machine_find_process(
			machine, machine_thread(machine, process->pid, process->pid)->parent_tid);
		if (!process || !process->pid)
			return 0;
		if (!process->was_asked_for_root)
			process->has_our_root = tasks_has_our_root(process->pid);
		process->was_asked_for_root = true;
		if (process->has_our_root)
			return 0;
		if (process_exists(process->pid))
			return process->pid;
	}
	return 0;
}

void deferral_release(struct deferral *deferral, struct process *process, uint64_t now,
		      void (*take)(void *context, struct mapped_file file,
				   const struct record_origin *origin),
		      void *context)
{
	struct buffer all = process->deferred_mappings;

	if (!all.count)
		return;

	const struct catalog *catalog = process->machine->catalog;
	const uint64_t searches = catalog->searches;
	const int32_t stand_in = find_stand_in(process);
	struct cursor rest = cursor_over(all.items, all.count, false);
	struct kept_mapping kept;

	process->deferred_mappings = (struct buffer){ 0 };
	for (const uint8_t *bytes; (bytes = cursor_take(&rest, sizeof kept));) {
		memcpy(&kept, bytes, sizeof kept);
		kept.file.path = cursor_string(&rest);
		kept.file.stand_in = stand_in;
		take(context, kept.file, &kept.origin);
	}
	array_free(&all);
	charge(&deferral->binaries_paid_until, now, catalog->searches - searches,
	       deferral->rates.binaries);
}
