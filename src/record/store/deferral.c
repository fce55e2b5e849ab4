#include "record/store/deferral.h"

#include "base/clock.h"
#include "base/process_memory.h"
#include "binary/files/locate.h"
#include "capture/host/tasks.h"

enum { USUAL_KEPT_BYTES = 1000, MOST_KEPT_BYTES = 64 << 10, MOST_ANCESTORS = 8 };

/* A burst may use up the rate of that long. The rest is how long a flood counts after its end. */
#define CREDIT_NS (15 * NS_PER_SECOND)
#define MOST_OWED_NS (CREDIT_NS + 2 * NS_PER_SECOND)

/* Its path follows. */
struct kept_mapping {
	struct mapped_file file;
	struct record_origin origin;
};

bool deferral_is_on(const struct deferral *deferral, uint64_t now)
{
	return deferral->paid_until > now + CREDIT_NS;
}

bool deferral_keeps(struct deferral *deferral, struct process *process,
		    const struct mapped_file *file, const struct record_origin *origin)
{
	const uint64_t now = origin->time;

	if (!deferral->mappings_a_second)
		return false;
	if (deferral->paid_until < now)
		deferral->paid_until = now;
	if (deferral->paid_until < now + MOST_OWED_NS)
		deferral->paid_until += NS_PER_SECOND / deferral->mappings_a_second;
	if (!deferral_is_on(deferral, now) || process->deferred_mappings.count > MOST_KEPT_BYTES)
		return false;
	array_reserve(&process->deferred_mappings, USUAL_KEPT_BYTES);
	buffer_add(&process->deferred_mappings, &(struct kept_mapping){ *file, *origin },
		   sizeof(struct kept_mapping));
	buffer_add(&process->deferred_mappings, file->path, strlen(file->path) + 1);
	return true;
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

void deferral_release(struct process *process,
		      void (*take)(void *context, struct mapped_file file,
				   const struct record_origin *origin),
		      void *context)
{
	struct buffer all = process->deferred_mappings;
	struct cursor rest = cursor_over(all.items, all.count, false);
	const int32_t stand_in = all.count ? find_stand_in(process) : 0;
	struct kept_mapping kept;

	process->deferred_mappings = (struct buffer){ 0 };
	for (const uint8_t *bytes; (bytes = cursor_take(&rest, sizeof kept));) {
		memcpy(&kept, bytes, sizeof kept);
		kept.file.path = cursor_string(&rest);
		/* The build id proves whether what is found that way is the same. */
		if (stand_in && kept.file.executable && kept.file.build_id.size)
			locate_under_root_of(catalog_find(process->machine->catalog, &kept.file),
					     stand_in);
		take(context, kept.file, &kept.origin);
	}
	array_free(&all);
}
