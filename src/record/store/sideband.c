#include "record/store/sideband.h"

#include "base/clock.h"
#include "binary/image/image.h"
#include "record/store/lasting_code.h"
#include "record/store/moved_text.h"

#include <stdio.h>
#include <sys/mman.h>

/* After a gap, a process's mappings are read from /proc. The records have not yet come as far as
 * that moment, so the list waits for them. */
struct rereading {
	enum { NOT_READ, WAITING, KNOWN } state;
	uint64_t time;
	struct mapping_list mappings;
};

static struct record_origin origin_at(const struct sideband *sideband, uint64_t time)
{
	return (struct record_origin){ .time = time,
				       .id = sideband->recording->events.items[0]->ids.items[0] };
}

static struct process *process_of(const struct sideband *sideband, const struct mapped_file *file)
{
	return machine_thread(sideband->machine, file->pid, file->tid)->process;
}

static struct binary *add_mapping(struct sideband *sideband, struct mapped_file file,
				  const struct record_origin *origin, uint64_t mapped_at)
{
	catalog_identify(sideband->machine->catalog, &file, mapped_at);

	struct binary *binary = machine_map(sideband->machine, &file);

	if (binary)
		file.build_id = binary->build_id;
	if (sideband->takes_all)
		binary_list_add(sideband->takes_all, binary);
	record_encode_mmap(sideband->out, sideband->recording->events.items[0], &file, origin);
	if (binary && binary_is_a_runtimes(binary))
		code_logs_start(&sideband->code_logs, process_of(sideband, &file), binary,
				origin->time);
	else if (binary && !file.in_kernel)
		languages_add_mapping(sideband->languages, process_of(sideband, &file), file.start);
	return binary;
}

static bool is_elf(struct sideband *sideband, struct mapped_file *file, uint64_t mapped_at)
{
	struct catalog *catalog = sideband->machine->catalog;

	catalog_identify(catalog, file, mapped_at);
	return catalog_kind_of(file) == BINARY_VDSO || file->build_id.size ||
	       mapped_content_hash(file) > CONTENT_UNKNOWN;
}

void sideband_add_chosen_mappings(struct sideband *sideband, const struct mapping_list *list,
				  uint64_t time,
				  bool (*is_chosen)(void *context, const struct mapped_file *file),
				  void *context)
{
	const struct record_origin origin = origin_at(sideband, time);
	struct mapped_file text;

	array_for_each (file, &list->all) {
		if (!file->executable && sideband->recording->events.items[0]->attr.mmap_data)
			add_mapping(sideband, *file, &origin, 0);
		if (!file->executable || (is_chosen && !is_chosen(context, file)))
			continue;

		bool has_text =
			!is_elf(sideband, file, 0) && moved_text_find_among(list, file, &text);

		if (!has_text || text.size < file->size)
			add_mapping(sideband, *file, &origin, 0);
		if (has_text)
			add_mapping(sideband, text, &origin, 0);
	}
}

static void add_name(struct sideband *sideband, struct comm_record comm, uint64_t time)
{
	const struct record_origin origin = origin_at(sideband, time);
	size_t start = sideband->out->count;
	char name[16]; /* as the kernel keeps it */

	snprintf(name, sizeof name, "%s", comm.name);
	comm.name = name;
	record_encode_comm(sideband->out, sideband->recording->events.items[0], &comm, &origin);

	struct record record = record_view(sideband->out->items + start, false);

	record.event = sideband->recording->events.items[0];
	machine_apply(sideband->machine, &record);
}

static void add_names(struct sideband *sideband, int32_t pid, uint64_t time)
{
	struct id_list tids = { 0 };
	struct task_status status;

	tasks_list_threads(pid, &tids);
	array_for_each (tid, &tids)
		if (tasks_read_status(*tid, &status))
			add_name(sideband, (struct comm_record){ pid, *tid, .name = status.name },
				 time);
	array_free(&tids);
}

void sideband_add_name(struct sideband *sideband, int32_t pid, int32_t tid, const char *name)
{
	add_name(sideband, (struct comm_record){ pid, tid, .name = name }, 0);
}

void sideband_add_kernel_mapping(struct sideband *sideband, const struct mapped_file *file)
{
	const struct record_origin origin = origin_at(sideband, 0);

	add_mapping(sideband, *file, &origin, 0);
}

void sideband_add_names(struct sideband *sideband, int32_t pid)
{
	add_names(sideband, pid, 0);
}

void sideband_add_mappings(struct sideband *sideband, int32_t pid)
{
	struct mapping_list list = tasks_list_mappings(pid);

	sideband_add_chosen_mappings(sideband, &list, 0, NULL, NULL);
	mapping_list_free(&list);
}

static void repeat_mappings(struct sideband *sideband, const struct process *process)
{
	const struct record_origin origin = origin_at(sideband, 0);

	for (const struct mapping *mapping =
		     mappings_overlapping(&process->mappings, 0, UINT64_MAX);
	     mapping;
	     mapping = mappings_overlapping(&process->mappings, mapping->end, UINT64_MAX)) {
		struct mapped_file file = mapping->binary->origin;

		file.pid = file.tid = process->pid;
		file.start = mapping->start;
		file.size = mapping->end - mapping->start;
		file.file_offset = mapping->start + mapping->to_offset;
		file.build_id = mapping->binary->build_id;
		if (sideband->takes_all)
			binary_list_add(sideband->takes_all, mapping->binary);
		record_encode_mmap(sideband->out, sideband->recording->events.items[0], &file,
				   &origin);
	}
}

void sideband_restart(struct sideband *sideband)
{
	const struct machine *machine = sideband->machine;

	array_for_each (thread, &machine->threads)
		if ((*thread)->is_named)
			sideband_add_name(sideband, (*thread)->pid, (*thread)->tid,
					  (*thread)->comm);
	array_for_each (process, &machine->processes)
		if (machine_find_process(machine, (*process)->pid) == *process)
			repeat_mappings(sideband, *process);
	code_logs_restart(&sideband->code_logs);
}

static struct rereading *rereading_of(struct sideband *sideband, int32_t pid)
{
	uint32_t index = map_number(&sideband->rereading_by_pid, (uint32_t)pid, 0,
				    sideband->rereadings.count);

	array_grow_zeroed(&sideband->rereadings, index + (size_t)1);
	return &sideband->rereadings.items[index];
}

static void set_known(struct sideband *sideband, int32_t pid, bool is_known)
{
	struct rereading *rereading = rereading_of(sideband, pid);

	mapping_list_free(&rereading->mappings);
	rereading->state = is_known ? KNOWN : NOT_READ;
}

static void forget_rereadings(struct sideband *sideband)
{
	array_for_each (rereading, &sideband->rereadings)
		mapping_list_free(&rereading->mappings);
	array_free(&sideband->rereadings);
	map_free(&sideband->rereading_by_pid);
}

void sideband_add_gap(struct sideband *sideband, uint64_t until)
{
	if (until > sideband->lost_until)
		sideband->lost_until = until;
	forget_rereadings(sideband);
}

static struct mapped_file unknown_code(int32_t pid, uint64_t start, uint64_t size)
{
	return (struct mapped_file){ .pid = pid,
				     .tid = pid,
				     .start = start,
				     .size = size,
				     .protection = PROT_READ | PROT_EXEC,
				     .executable = true,
				     .path = UNKNOWN_CODE_NAME };
}

static void reread(struct sideband *sideband, struct process *process, struct rereading *rereading,
		   uint64_t time)
{
	const struct record_origin origin = origin_at(sideband, time);

	rereading->state = WAITING;
	rereading->time = clock_ns(CLOCK_REALTIME) - sideband->to_realtime;
	rereading->mappings = tasks_list_mappings(process->pid);

	struct doubtful_code doubtful = lasting_code_find_doubtful(process, &rereading->mappings);
	char name[16];

	array_for_each (old, &doubtful.mappings)
		if (!text_equals(old->binary->origin.path, UNKNOWN_CODE_NAME))
			add_mapping(sideband,
				    unknown_code(process->pid, old->start, old->end - old->start),
				    &origin, 0);
	snprintf(name, sizeof name, ":%d", process->pid);
	if (doubtful.is_another_program && rereading->mappings.all.count)
		add_name(sideband, (struct comm_record){ process->pid, process->pid, .name = name },
			 time);
	array_free(&doubtful.mappings);
}

static void apply_when_due(struct sideband *sideband, int32_t pid, uint64_t time)
{
	struct rereading *rereading = rereading_of(sideband, pid);

	if (rereading->state != WAITING || time < rereading->time)
		return;
	add_names(sideband, pid, time);
	sideband_add_chosen_mappings(sideband, &rereading->mappings, time, NULL, NULL);
	set_known(sideband, pid, true);
}

static void add_new_mapping(void *context, struct mapped_file file,
			    const struct record_origin *origin)
{
	struct sideband *sideband = context;
	uint64_t mapped_at = origin->time + sideband->to_realtime;
	struct mapped_file text;

	if (sideband->lost_until)
		apply_when_due(sideband, file.pid, origin->time);
	/* The record of its successor may be among those that another CPU has lost. */
	if (origin->time <= sideband->lost_until && file.executable &&
	    catalog_kind_of(&file) == BINARY_FILE)
		file = unknown_code(file.pid, file.start, file.size);

	bool has_text = file.executable && *file.path != '[' &&
			!is_elf(sideband, &file, mapped_at) &&
			mapped_content_hash(&file) != CONTENT_UNKNOWN &&
			moved_text_find_under(process_of(sideband, &file), &file, &text);

	if (!has_text || text.size < file.size)
		add_mapping(sideband, file, origin, mapped_at);
	if (has_text)
		add_mapping(sideband, text, origin, 0);
}

static void add_deferred(struct sideband *sideband, struct process *process, uint64_t now)
{
	deferral_release(&sideband->deferral, process, now, add_new_mapping, sideband);
}

bool sideband_prepare_for(struct sideband *sideband, struct process *process, uint64_t time)
{
	add_deferred(sideband, process, time);
	if (!sideband->lost_until || process->pid <= 0)
		return process->pid != 0;
	if (rereading_of(sideband, process->pid)->state == NOT_READ)
		reread(sideband, process, rereading_of(sideband, process->pid), time);
	apply_when_due(sideband, process->pid, time);
	return rereading_of(sideband, process->pid)->state == KNOWN;
}

static void take_mapping(struct sideband *sideband, const struct mapped_file *file,
			 const struct record_origin *origin)
{
	struct process *process = process_of(sideband, file);

	if (deferral_keeps(&sideband->deferral, process, file, origin))
		return;
	add_deferred(sideband, process, origin->time);
	add_new_mapping(sideband, *file, origin);
}

static void note_new_process(struct sideband *sideband, const struct task_record *task,
			     uint64_t time)
{
	struct process *parent = machine_find_process(sideband->machine, task->parent_pid);

	if (parent)
		add_deferred(sideband, parent, time);
	code_logs_end(&sideband->code_logs, task->pid);
	code_logs_fork(&sideband->code_logs, task->parent_pid, task->pid, time);
	if (sideband->lost_until)
		set_known(sideband, task->pid,
			  time > sideband->lost_until &&
				  rereading_of(sideband, task->parent_pid)->state == KNOWN);
}

static void note_exec(struct sideband *sideband, int32_t pid, uint64_t time)
{
	code_logs_end(&sideband->code_logs, pid);
	if (sideband->lost_until)
		set_known(sideband, pid, time > sideband->lost_until);
}

void sideband_add_record(struct sideband *sideband, const struct record *record,
			 const struct record_origin *origin)
{
	struct mapped_file file;
	struct comm_record comm;
	struct task_record task;

	/* All tasks outside the recorder's namespace have the id 0. */
	if (record->type == PERF_RECORD_MMAP2) {
		if (record_decode_mmap(record, &file) && file.pid)
			take_mapping(sideband, &file, origin);
		return;
	}
	if (record->type == PERF_RECORD_COMM && record_decode_comm(record, &comm)) {
		if (!comm.pid)
			return;
		if (comm.is_exec)
			note_exec(sideband, comm.pid, origin->time);
	}
	if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
	    record_decode_task(record, &task)) {
		if (!task.pid)
			return;
		if (record->type == PERF_RECORD_FORK && task.pid == task.tid)
			note_new_process(sideband, &task, origin->time);
	}
	if (machine_apply(sideband->machine, record))
		record_encode_copy(sideband->out, record, origin);
}

void sideband_start_batch(struct sideband *sideband, uint64_t now)
{
	sideband->to_realtime = clock_ns(CLOCK_REALTIME) - now;
	code_logs_catch_up(&sideband->code_logs, now, sideband->to_realtime);
}

void sideband_free(struct sideband *sideband)
{
	forget_rereadings(sideband);
	code_logs_free(&sideband->code_logs);
}
