#include "itrace/sideband.h"

#include "base/sort.h"
#include "perfdata/tracing_data.h"

struct space_list {
	ARRAY(struct space *) spaces;
	uint64_t version; /* of the mappings in the last */
};

void sideband_open(struct sideband *sideband, const struct recording *recording,
		   const struct catalog_settings *search)
{
	struct catalog_settings own = *search;

	/* A kernel changes its code as it runs, so a copy of its memory goes before its file. */
	own.ignores_vmlinux |= search->has_kcore;
	sideband->catalog = catalog_new(&own);
	sideband->machine = machine_new(sideband->catalog, recording);
	sideband->kernel_start = UINT64_C(1) << 63;
}

static void add_turn(struct sideband *sideband, uint32_t cpu, struct turn turn)
{
	uint32_t index = map_number(&sideband->turns_by_cpu, cpu, 0, sideband->turns.count);

	array_grow_zeroed(&sideband->turns, index + (size_t)1);

	struct turns *turns = &sideband->turns.items[index];

	if (!turns->count || array_last(turns)->tid != turn.tid)
		array_push(turns, turn);
}

static void note_space(struct sideband *sideband, int32_t pid, uint64_t time, bool is_new_program)
{
	const struct process *process = machine_find_process(sideband->machine, pid);
	uint32_t index =
		map_number(&sideband->process_by_pid, (uint32_t)pid, 0, sideband->processes.count);

	array_grow_zeroed(&sideband->processes, index + (size_t)1);

	struct space_list *list = &sideband->processes.items[index];
	struct space *last = list->spaces.count ? *array_last(&list->spaces) : NULL;

	if (!process || (last && !is_new_program && list->version == process->mappings.version))
		return;

	struct space *space =
		last && last->since == time ? last : allocate_zeroed(1, sizeof *space);

	space->since = time;
	space->id = ++sideband->space_count;
	space->program = is_new_program || !last ? space->id : last->program;
	mappings_clear(&space->mappings);
	mappings_copy(&space->mappings, &process->mappings);
	list->version = process->mappings.version;
	if (space == last)
		return;
	if (last)
		last->next = space;
	array_push(&list->spaces, space);
}

/* Before Linux 4.3, switches are known only by this tracepoint. */
static void take_sample(struct sideband *sideband, const struct record *record)
{
	const struct recording *recording = sideband->machine->recording;
	struct sample sample;
	int64_t tid;

	if (!text_equals(record->event->name, "sched:sched_switch") ||
	    !sample_decode(record, &sample))
		return;

	const struct tracepoint_field *field =
		tracepoint_find_field(tracing_data_format_of(recording, record->event), "next_pid");

	if (field && tracepoint_field_signed(field, sample.raw, 0, &tid))
		add_turn(sideband, (uint32_t)sample.cpu,
			 (struct turn){ sample.time,
					machine_thread(sideband->machine, -1, (int32_t)tid)->pid,
					(int32_t)tid });
}

/* A record that names the next thread does so as the last one leaves. */
static void take_switch(struct sideband *sideband, const struct record *record,
			const struct record_origin *origin)
{
	struct cursor body = record->body;
	bool leaves = record->type != PERF_RECORD_ITRACE_START &&
		      (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	struct turn turn = { origin->time, origin->pid, origin->tid };

	if (leaves && record->type == PERF_RECORD_SWITCH)
		return;
	if (leaves || record->type == PERF_RECORD_ITRACE_START) {
		turn.pid = (int32_t)cursor_u32(&body);
		turn.tid = (int32_t)cursor_u32(&body);
	}
	machine_thread(sideband->machine, turn.pid, turn.tid);
	if (record->event->attr.sample_type & PERF_SAMPLE_CPU)
		add_turn(sideband, origin->cpu, turn);
}

static void take_aux(struct sideband *sideband, const struct record *record,
		     const struct record_origin *origin)
{
	struct cursor body = record->body;
	uint64_t end = cursor_u64(&body);

	end += cursor_u64(&body);
	if (!(cursor_u64(&body) & PERF_AUX_FLAG_TRUNCATED))
		return;
	*map_slot(&sideband->losses, end, origin->cpu * 2) = 0;
	*map_slot(&sideband->losses, end, (uint32_t)origin->tid * 2 + 1) = 0;
}

bool sideband_has_loss_before(const struct sideband *sideband, const struct auxtrace_buffer *buffer)
{
	uint32_t ring = buffer->cpu < 0 ? (uint32_t)buffer->tid * 2 + 1 : (uint32_t)buffer->cpu * 2;

	return map_get(&sideband->losses, buffer->offset, ring) != MAP_ABSENT;
}

bool sideband_take(void *context, const struct record *record)
{
	struct sideband *sideband = context;
	struct cursor body = record->body;
	struct record_origin origin;

	if (!record->event)
		return true;
	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(sideband, record);
		return true;
	}
	if (!record_decode_origin(record, &origin) || !machine_apply(sideband->machine, record))
		return false;

	const struct binary *kernel = sideband->machine->kernel_binary;

	if (kernel && kernel->origin.start >> 30 && kernel->origin.start <= UINT32_MAX)
		sideband->kernel_start = kernel->origin.start;
	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_ITRACE_START:
		take_switch(sideband, record, &origin);
		break;
	case PERF_RECORD_AUX:
		take_aux(sideband, record, &origin);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
		note_space(sideband, (int32_t)cursor_u32(&body), record->time,
			   record->type == PERF_RECORD_COMM &&
				   (record->misc & PERF_RECORD_MISC_COMM_EXEC));
		break;
	default:
		break;
	}
	return true;
}

static struct turns turns_of(const struct sideband *sideband, int32_t cpu)
{
	uint32_t index = cpu < 0 ? MAP_ABSENT : map_get(&sideband->turns_by_cpu, (uint32_t)cpu, 0);

	return index == MAP_ABSENT ? (struct turns){ 0 } : sideband->turns.items[index];
}

/* The last that had begun by then, or else the first. */
static size_t turn_at(struct turns turns, uint64_t time)
{
	return size_max(count_by_leading_u64(turns.items, turns.count, sizeof *turns.items, time),
			1) -
	       1;
}

static const struct space *space_at(const struct sideband *sideband, int32_t pid, uint64_t time)
{
	static const struct space empty = { .id = UINT32_MAX >> 1 };
	uint32_t index = map_get(&sideband->process_by_pid, (uint32_t)pid, 0);
	const struct space_list *list =
		index == MAP_ABSENT ? NULL : &sideband->processes.items[index];
	size_t low = 0;

	if (!list || !list->spaces.count)
		return &empty;
	for (size_t high = list->spaces.count; low + 1 < high;) {
		size_t middle = low + (high - low) / 2;

		*(list->spaces.items[middle]->since <= time ? &low : &high) = middle;
	}
	return list->spaces.items[low];
}

struct trace_context sideband_context(const struct sideband *sideband, int32_t cpu,
				      struct turn ring, uint64_t time)
{
	const struct turns turns = turns_of(sideband, cpu);
	const size_t index = turn_at(turns, time);
	const struct turn turn = turns.count ? turns.items[index] : ring;
	struct trace_context context = { turn.pid, turn.tid, space_at(sideband, turn.pid, time),
					 index + 1 < turns.count ? turns.items[index + 1].since
								 : UINT64_MAX };

	if (context.space->next && context.space->next->since < context.until)
		context.until = context.space->next->since;
	return context;
}

struct turns sideband_turns_between(const struct sideband *sideband, int32_t cpu,
				    struct time_span span)
{
	const struct turns turns = turns_of(sideband, cpu);
	size_t first = turn_at(turns, span.from),
	       last = size_max(first, turn_at(turns, span.until));

	return turns.count ? (struct turns){ turns.items + first, .count = last - first + 1 }
			   : turns;
}

struct binary *sideband_binary_at(const struct sideband *sideband, const struct space *space,
				  uint64_t address, uint64_t *offset)
{
	const struct mapping *mapping = mappings_find(&space->mappings, address);

	*offset = address + (mapping ? mapping->to_offset : 0);
	return mapping ? mapping->binary : machine_kernel_binary_at(sideband->machine, address);
}

void sideband_close(struct sideband *sideband)
{
	array_for_each (list, &sideband->processes) {
		array_for_each (space, &list->spaces) {
			mappings_clear(&(*space)->mappings);
			free(*space);
		}
		array_free(&list->spaces);
	}
	array_for_each (turns, &sideband->turns)
		array_free(turns);
	array_free(&sideband->turns);
	array_free(&sideband->processes);
	map_free(&sideband->turns_by_cpu);
	map_free(&sideband->process_by_pid);
	map_free(&sideband->losses);
	machine_free(sideband->machine);
	catalog_free(sideband->catalog);
}
