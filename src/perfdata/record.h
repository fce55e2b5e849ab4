/* Records other than samples, decoded and encoded. Decoded text points into the record. */
#pragma once

#include "base/buffer.h"
#include "base/mapped_file.h"
#include "perfdata/recording.h"
#include "perfdata/traced.h"

/* A view of one record. Whoever hands it out says how long it lasts. */
struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body; /* all that follows the header */
	struct event *event; /* NULL for a record that the kernel does not write */
	uint64_t time; /* 0 when it has none */
	uint64_t offset; /* in the file, for messages */
	const struct traced *traced; /* NULL unless it was made from a hardware trace */
};

/* The kernel ends each record that is not a sample with these. */
struct record_origin {
	int32_t pid, tid;
	uint64_t time, id;
	uint32_t cpu;
};

struct comm_record {
	int32_t pid, tid;
	bool is_exec;
	const char *name;
};

struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
};

enum { NAMESPACE_KINDS = NR_NAMESPACES };

/* Their names in /proc, in the order of the record. */
extern const char *const namespace_names[NAMESPACE_KINDS];

struct namespaces_record {
	int32_t pid, tid;
	uint64_t count;
	struct {
		uint64_t device, inode;
	} all[NAMESPACE_KINDS];
};

struct cgroup_record {
	uint64_t id;
	const char *path;
};

/* Code that the kernel has generated, such as a BPF program. */
struct kernel_symbol_record {
	uint64_t start, size;
	bool is_removed;
	const char *name;
};

/* Both ends are in it. */
struct time_span {
	uint64_t from, until;
};

/* The size in the header at `bytes`, which counts the header too. */
static inline size_t record_stated_size(const uint8_t *bytes, bool swapped)
{
	struct cursor size =
		cursor_over(bytes + offsetof(struct perf_event_header, size), 2, swapped);

	return cursor_u16(&size);
}

/* Views the whole record at `bytes`. Sets neither `event` nor `time`. */
static inline struct record record_view(const uint8_t *bytes, bool swapped)
{
	struct cursor header = cursor_over(bytes, RECORD_HEADER_SIZE, swapped);
	struct record record = { .type = cursor_u32(&header) };

	record.misc = cursor_u16(&header);

	size_t size = size_max(cursor_u16(&header), RECORD_HEADER_SIZE);

	record.body = cursor_over(bytes + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE, swapped);
	return record;
}

/* Appends it as it is. */
static inline void record_copy(struct buffer *out, const struct record *record)
{
	buffer_add(out, record->body.at - RECORD_HEADER_SIZE,
		   RECORD_HEADER_SIZE + record->body.left);
}

/* Sets `event` and `time` of a kernel record. Fails if the record is too short to hold them, or if
 * it is a sample of an event that the recording lacks. */
bool record_identify(struct record *record, const struct recording *recording);

/* perf's name for a type, such as "MMAP2", or NULL. */
const char *record_type_name(uint32_t type);

/* Each fails if the record is too short. */
bool record_decode_origin(const struct record *record, struct record_origin *origin);
bool record_decode_mmap(const struct record *record, struct mapped_file *mmap);
bool record_decode_comm(const struct record *record, struct comm_record *comm);
bool record_decode_task(const struct record *record, struct task_record *task);
bool record_decode_kernel_symbol(const struct record *record, struct kernel_symbol_record *symbol);
bool record_decode_namespaces(const struct record *record, struct namespaces_record *namespaces);
bool record_decode_cgroup(const struct record *record, struct cgroup_record *cgroup);
/* The count in a LOST or LOST_SAMPLES record. */
uint64_t record_lost_count(const struct record *record);
/* Fails unless it is plumb's record of when a ring was full. */
bool record_decode_gap(const struct record *record, struct time_span *gap);

/* Starts a record at the end of `out`. Once its body has been added, pass the result to record_end,
 * which pads it and fills in its size. */
size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc);
void record_end(struct buffer *out, size_t start);

/* These append a whole record that ends with `origin`, in the layout of `event`. */
void record_encode_mmap(struct buffer *out, const struct event *event,
			const struct mapped_file *mmap, const struct record_origin *origin);
void record_encode_comm(struct buffer *out, const struct event *event,
			const struct comm_record *comm, const struct record_origin *origin);
/* `type` is that of a fork or an exit. */
void record_encode_task(struct buffer *out, const struct event *event, uint32_t type,
			const struct task_record *task, const struct record_origin *origin);
void record_encode_namespaces(struct buffer *out, const struct event *event,
			      const struct namespaces_record *namespaces,
			      const struct record_origin *origin);
void record_encode_cgroup(struct buffer *out, const struct event *event,
			  const struct cgroup_record *cgroup, const struct record_origin *origin);
void record_encode_lost(struct buffer *out, const struct event *event, uint64_t count,
			const struct record_origin *origin);
void record_encode_lost_samples(struct buffer *out, const struct event *event, uint64_t count,
				const struct record_origin *origin);
void record_encode_gap(struct buffer *out, const struct event *event, struct time_span gap,
		       const struct record_origin *origin);
/* A READ record, with the count of the thread and event id in `origin`. */
void record_encode_count(struct buffer *out, const struct event *event, uint64_t count,
			 const struct record_origin *origin);
/* Copies a record that is not a sample, with `origin` in place of its own. */
void record_encode_copy(struct buffer *out, const struct record *record,
			const struct record_origin *origin);

/* As record_begin, for a RECORD_EVENT_UPDATE of that kind. */
size_t record_begin_update(struct buffer *out, const struct event *event, uint64_t kind);
