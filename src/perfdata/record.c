#include "perfdata/record.h"

#include <sys/mman.h>

#define ORIGIN_FIELDS                                                                              \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t origin_size(const struct perf_event_attr *attr)
{
	return attr->sample_id_all ? size_of_words(attr->sample_type & ORIGIN_FIELDS) : 0;
}

/* The id is in the same place for all events of a recording, or they could not be told apart. */
static uint64_t event_id(const struct record *record, const struct perf_event_attr *attr)
{
	const uint64_t from_id_on = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	bool fixed = attr->sample_type & PERF_SAMPLE_IDENTIFIER;
	struct cursor body = record->body;

	if (!fixed && !(attr->sample_type & PERF_SAMPLE_ID))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		cursor_take(&body, fixed ? 0 : size_of_words(attr->sample_type & FIELDS_BEFORE_ID));
	else if (attr->sample_id_all)
		cursor_take(&body,
			    body.left -
				    (fixed ? 8 : size_of_words(attr->sample_type & from_id_on)));
	else
		return 0;
	return cursor_u64(&body);
}

bool record_identify(struct record *record, const struct recording *recording)
{
	if (!recording->events.count)
		return record->type != PERF_RECORD_SAMPLE;

	struct event *first = recording->events.items[0];
	uint64_t id = recording->events.count > 1 ? event_id(record, &first->attr) : 0;
	struct event *event = id ? recording_find_event(recording, id) : NULL;

	record->event = event ? event : first;
	if (record->type != PERF_RECORD_SAMPLE) {
		struct record_origin origin;

		if (!record_decode_origin(record, &origin))
			return false;
		record->time = origin.time;
		return true;
	}

	const struct perf_event_attr *attr = &record->event->attr;
	struct cursor body = record->body;

	cursor_take(&body, size_of_words(attr->sample_type & FIELDS_BEFORE_TIME));
	record->time = attr->sample_type & PERF_SAMPLE_TIME ? cursor_u64(&body) : 0;
	return (event || !id) && !body.overrun;
}

const char *record_type_name(uint32_t type)
{
	static const char *const kernel_types[] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	static const char *const user_types[] = {
		"ATTR",	     "EVENT_TYPE",    "TRACING_DATA", "BUILD_ID",	"FINISHED_ROUND",
		"ID_INDEX",  "AUXTRACE_INFO", "AUXTRACE",     "AUXTRACE_ERROR", "THREAD_MAP",
		"CPU_MAP",   "STAT_CONFIG",   "STAT",	      "STAT_ROUND",	"EVENT_UPDATE",
		"TIME_CONV", "FEATURE",	      "COMPRESSED",   "FINISHED_INIT",	"COMPRESSED2",
	};

	if (type < COUNT_OF(kernel_types))
		return kernel_types[type];
	type -= RECORD_FIRST_USER_TYPE;
	return type < COUNT_OF(user_types) ? user_types[type] : NULL;
}

bool record_decode_origin(const struct record *record, struct record_origin *origin)
{
	const struct perf_event_attr *attr = &record->event->attr;
	uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;
	struct cursor body = record->body;

	*origin = (struct record_origin){ 0 };
	cursor_take(&body, body.left - origin_size(attr));
	if (fields & PERF_SAMPLE_TID) {
		origin->pid = (int32_t)cursor_u32(&body);
		origin->tid = (int32_t)cursor_u32(&body);
	}
	if (fields & PERF_SAMPLE_TIME)
		origin->time = cursor_u64(&body);
	if (fields & PERF_SAMPLE_ID)
		origin->id = cursor_u64(&body);
	if (fields & PERF_SAMPLE_STREAM_ID)
		cursor_u64(&body);
	if (fields & PERF_SAMPLE_CPU) {
		origin->cpu = cursor_u32(&body);
		cursor_u32(&body);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		origin->id = cursor_u64(&body);
	return !body.overrun;
}

bool record_decode_mmap(const struct record *record, struct mapped_file *mmap)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct cursor body = record->body;

	*mmap = (struct mapped_file){
		.in_kernel =
			mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL,
		.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
	};
	mmap->pid = (int32_t)cursor_u32(&body);
	mmap->tid = (int32_t)cursor_u32(&body);
	mmap->start = cursor_u64(&body);
	mmap->size = cursor_u64(&body);
	mmap->file_offset = cursor_u64(&body);
	if (record->type == PERF_RECORD_MMAP2) {
		if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			const uint8_t *field = cursor_take(&body, BUILD_ID_FIELD_SIZE);

			if (field)
				mmap->build_id = build_id_from(field + 4, field[0]);
		} else {
			mmap->node.major = cursor_u32(&body);
			mmap->node.minor = cursor_u32(&body);
			mmap->node.inode = cursor_u64(&body);
			mmap->node.generation = cursor_u64(&body);
		}
		mmap->protection = cursor_u32(&body);
		mmap->flags = cursor_u32(&body);
	} else {
		mmap->protection = mmap->executable ? PROT_READ | PROT_EXEC : PROT_READ;
	}
	mmap->path = cursor_string(&body);
	return !body.overrun;
}

bool record_decode_comm(const struct record *record, struct comm_record *comm)
{
	struct cursor body = record->body;

	comm->pid = (int32_t)cursor_u32(&body);
	comm->tid = (int32_t)cursor_u32(&body);
	comm->name = cursor_string(&body);
	comm->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return !body.overrun;
}

bool record_decode_task(const struct record *record, struct task_record *task)
{
	struct cursor body = record->body;

	task->pid = (int32_t)cursor_u32(&body);
	task->parent_pid = (int32_t)cursor_u32(&body);
	task->tid = (int32_t)cursor_u32(&body);
	task->parent_tid = (int32_t)cursor_u32(&body);
	return !body.overrun;
}

bool record_decode_kernel_symbol(const struct record *record, struct kernel_symbol_record *symbol)
{
	struct cursor body = record->body;

	symbol->start = cursor_u64(&body);
	symbol->size = cursor_u32(&body);
	cursor_u16(&body); /* what generated it */
	symbol->is_removed = cursor_u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	symbol->name = cursor_string(&body);
	return !body.overrun;
}

const char *const namespace_names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };

bool record_decode_namespaces(const struct record *record, struct namespaces_record *namespaces)
{
	struct cursor body = record->body;

	*namespaces = (struct namespaces_record){ .pid = (int32_t)cursor_u32(&body) };
	namespaces->tid = (int32_t)cursor_u32(&body);
	namespaces->count = cursor_u64(&body);
	for (size_t i = 0; i < NAMESPACE_KINDS && i < namespaces->count; i++) {
		namespaces->all[i].device = cursor_u64(&body);
		namespaces->all[i].inode = cursor_u64(&body);
	}
	return !body.overrun;
}

bool record_decode_cgroup(const struct record *record, struct cgroup_record *cgroup)
{
	struct cursor body = record->body;

	cgroup->id = cursor_u64(&body);
	cgroup->path = cursor_string(&body);
	return !body.overrun;
}

uint64_t record_lost_count(const struct record *record)
{
	struct cursor body = record->body;

	if (record->type == PERF_RECORD_LOST)
		cursor_u64(&body);
	return cursor_u64(&body);
}

bool record_decode_gap(const struct record *record, struct time_span *gap)
{
	struct cursor body = record->body;

	if (record->type != PERF_RECORD_LOST_SAMPLES || cursor_u64(&body))
		return false;
	gap->from = cursor_u64(&body);
	gap->until = cursor_u64(&body);
	return !body.overrun && body.left == origin_size(&record->event->attr);
}

size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	size_t start = out->count;

	buffer_fill(out, 0, RECORD_HEADER_SIZE);
	buffer_set_u32(out, start + offsetof(struct perf_event_header, type), type);
	buffer_set_u16(out, start + offsetof(struct perf_event_header, misc), misc);
	return start;
}

void record_end(struct buffer *out, size_t start)
{
	buffer_fill(out, 0, (start - out->count) % 8);
	buffer_set_u16(out, start + offsetof(struct perf_event_header, size),
		       (uint16_t)(out->count - start));
}

static void end_with_origin(struct buffer *out, size_t start, const struct event *event,
			    const struct record_origin *origin)
{
	uint64_t fields = event->attr.sample_id_all ? event->attr.sample_type : 0;

	if (fields & PERF_SAMPLE_TID) {
		buffer_add_u32(out, (uint32_t)origin->pid);
		buffer_add_u32(out, (uint32_t)origin->tid);
	}
	if (fields & PERF_SAMPLE_TIME)
		buffer_add_u64(out, origin->time);
	if (fields & PERF_SAMPLE_ID)
		buffer_add_u64(out, origin->id);
	if (fields & PERF_SAMPLE_STREAM_ID)
		buffer_add_u64(out, origin->id);
	if (fields & PERF_SAMPLE_CPU) {
		buffer_add_u32(out, origin->cpu);
		buffer_add_u32(out, 0);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		buffer_add_u64(out, origin->id);
	record_end(out, start);
}

void record_encode_mmap(struct buffer *out, const struct event *event,
			const struct mapped_file *mmap, const struct record_origin *origin)
{
	unsigned misc = (mmap->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(mmap->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
			(mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
	size_t start = record_begin(out, PERF_RECORD_MMAP2, (uint16_t)misc);

	buffer_add_u32(out, (uint32_t)mmap->pid);
	buffer_add_u32(out, (uint32_t)mmap->tid);
	buffer_add_u64(out, mmap->start);
	buffer_add_u64(out, mmap->size);
	buffer_add_u64(out, mmap->file_offset);
	if (mmap->build_id.size) {
		buffer_add(out, (uint8_t[4]){ mmap->build_id.size }, 4);
		buffer_add(out, mmap->build_id.bytes, BUILD_ID_MAX);
	} else {
		buffer_add_u32(out, mmap->node.major);
		buffer_add_u32(out, mmap->node.minor);
		buffer_add_u64(out, mmap->node.inode);
		buffer_add_u64(out, mmap->node.generation);
	}
	buffer_add_u32(out, mmap->protection);
	buffer_add_u32(out, mmap->flags);
	buffer_add_padded(out, mmap->path, 8);
	end_with_origin(out, start, event, origin);
}

void record_encode_comm(struct buffer *out, const struct event *event,
			const struct comm_record *comm, const struct record_origin *origin)
{
	size_t start =
		record_begin(out, PERF_RECORD_COMM, comm->is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	buffer_add_u32(out, (uint32_t)comm->pid);
	buffer_add_u32(out, (uint32_t)comm->tid);
	buffer_add_padded(out, comm->name, 8);
	end_with_origin(out, start, event, origin);
}

void record_encode_task(struct buffer *out, const struct event *event, uint32_t type,
			const struct task_record *task, const struct record_origin *origin)
{
	size_t start = record_begin(out, type, 0);

	buffer_add_u32(out, (uint32_t)task->pid);
	buffer_add_u32(out, (uint32_t)task->parent_pid);
	buffer_add_u32(out, (uint32_t)task->tid);
	buffer_add_u32(out, (uint32_t)task->parent_tid);
	buffer_add_u64(out, origin->time);
	end_with_origin(out, start, event, origin);
}

void record_encode_namespaces(struct buffer *out, const struct event *event,
			      const struct namespaces_record *namespaces,
			      const struct record_origin *origin)
{
	size_t start = record_begin(out, PERF_RECORD_NAMESPACES, 0);

	buffer_add_u32(out, (uint32_t)namespaces->pid);
	buffer_add_u32(out, (uint32_t)namespaces->tid);
	buffer_add_u64(out, NAMESPACE_KINDS);
	for (size_t i = 0; i < NAMESPACE_KINDS; i++) {
		buffer_add_u64(out, namespaces->all[i].device);
		buffer_add_u64(out, namespaces->all[i].inode);
	}
	end_with_origin(out, start, event, origin);
}

void record_encode_cgroup(struct buffer *out, const struct event *event,
			  const struct cgroup_record *cgroup, const struct record_origin *origin)
{
	size_t start = record_begin(out, PERF_RECORD_CGROUP, 0);

	buffer_add_u64(out, cgroup->id);
	buffer_add_padded(out, cgroup->path, 8);
	end_with_origin(out, start, event, origin);
}

void record_encode_lost_samples(struct buffer *out, const struct event *event, uint64_t count,
				const struct record_origin *origin)
{
	size_t start = record_begin(out, PERF_RECORD_LOST_SAMPLES, 0);

	buffer_add_u64(out, count);
	end_with_origin(out, start, event, origin);
}

void record_encode_lost(struct buffer *out, const struct event *event, uint64_t count,
			const struct record_origin *origin)
{
	size_t start = record_begin(out, PERF_RECORD_LOST, 0);

	buffer_add_words(out, (uint64_t[]){ origin->id, count }, 2);
	end_with_origin(out, start, event, origin);
}

void record_encode_gap(struct buffer *out, const struct event *event, struct time_span gap,
		       const struct record_origin *origin)
{
	size_t start = record_begin(out, PERF_RECORD_LOST_SAMPLES, 0);

	buffer_add_words(out, (uint64_t[]){ 0, gap.from, gap.until }, 3);
	end_with_origin(out, start, event, origin);
}

void record_encode_count(struct buffer *out, const struct event *event, uint64_t count,
			 const struct record_origin *origin)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	uint64_t format = event->attr.read_format;
	size_t start = record_begin(out, PERF_RECORD_READ, 0);

	buffer_add_u32(out, (uint32_t)origin->pid);
	buffer_add_u32(out, (uint32_t)origin->tid);
	buffer_add_u64(out, format & PERF_FORMAT_GROUP ? 1 : count);
	buffer_fill(out, 0, sizeof(uint64_t) * (size_t)__builtin_popcountll(format & times));
	if (format & PERF_FORMAT_GROUP)
		buffer_add_u64(out, count);
	if (format & PERF_FORMAT_ID)
		buffer_add_u64(out, origin->id);
	if (format & PERF_FORMAT_LOST)
		buffer_add_u64(out, 0);
	end_with_origin(out, start, event, origin);
}

void record_encode_copy(struct buffer *out, const struct record *record,
			const struct record_origin *origin)
{
	size_t start = record_begin(out, record->type, record->misc);

	buffer_add(out, record->body.at, record->body.left - origin_size(&record->event->attr));
	end_with_origin(out, start, record->event, origin);
}

size_t record_begin_update(struct buffer *out, const struct event *event, uint64_t kind)
{
	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

	buffer_add_u64(out, kind);
	buffer_add_u64(out, event->ids.items[0]);
	return start;
}
