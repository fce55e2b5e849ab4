/* What a recording says about itself: its events, its machine and its binaries. The reader fills
 * one in and the writer stores one. All zeroes is an empty one. Its text is safe to print, but for
 * the paths of binaries. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "base/build_id.h"
#include "base/language.h"
#include "base/map.h"
#include "base/open_file.h"
#include "base/range_index.h"
#include "base/text_list.h"
#include "perfdata/auxtrace.h"
#include "perfdata/format.h"
#include "perfdata/tracepoint.h"

/* Events that were counted together. They follow each other in the recording, leader first. */
struct event_group {
	const char *name; /* NULL if it was given none */
	uint32_t first, count;
};

struct event {
	struct perf_event_attr attr; /* in the host's byte order */
	const char *name;
	const char *unit; /* of a count times `scale`, or NULL; only from `stat record` */
	double scale;
	bool name_is_derived; /* from the attributes */
	ARRAY(uint64_t) ids; /* one for each time it was opened, by which records refer to it */
	uint32_t index;
	const struct event_group *group; /* NULL if it is in none */
	bool resolved_chains; /* see PLUMB_RESOLVED_CHAINS */
	bool has_stop_reasons; /* see PLUMB_STOP_REASONS */
	bool keeps_user_registers; /* when its samples are unwound */
	bool has_whole_syscalls; /* see PLUMB_WHOLE_SYSCALLS */
};

/* The events of `record --off-cpu` are known by their names. perf has only offcpu-time. */
#define OFF_CPU_EVENT "offcpu-time"
#define RUN_QUEUE_EVENT "runqueue-time"
#define WAKER_EVENT "waker"
/* And so are those of `record --heap`. */
#define HEAP_ALLOCATED_EVENT "heap-allocated"
#define HEAP_LIVE_EVENT "heap-live"

static inline bool attr_is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static inline bool event_is_off_cpu(const struct event *event)
{
	return strcmp(event->name, OFF_CPU_EVENT) == 0;
}

static inline bool event_is_run_queue(const struct event *event)
{
	return strcmp(event->name, RUN_QUEUE_EVENT) == 0;
}

/* Each of its samples is at the end of a wait, and has that one's length as its period. */
static inline bool event_is_wait(const struct event *event)
{
	return event_is_off_cpu(event) || event_is_run_queue(event);
}

/* Each of its samples is of a thread that ends a wait, and has that one's length as its period. */
static inline bool event_is_waker(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && strcmp(event->name, WAKER_EVENT) == 0;
}

/* Their periods are bytes. */
static inline bool event_is_of_heap(const struct event *event)
{
	return strcmp(event->name, HEAP_ALLOCATED_EVENT) == 0 ||
	       strcmp(event->name, HEAP_LIVE_EVENT) == 0;
}

/* Its samples are about where the program asked for something, and not where that was done. */
static inline bool event_has_places(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config > PERF_COUNT_SW_TASK_CLOCK &&
	       (event_is_wait(event) || event_is_waker(event) || event_is_of_heap(event));
}

/* Since 6.16, perf keeps a wait's thread, length and stack in the raw field. */
static inline bool event_has_packed_waits(const struct event *event)
{
	return attr_is_software(&event->attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	       (event->attr.sample_type & PERF_SAMPLE_RAW) && event_is_off_cpu(event);
}

/* The PERF_SAMPLE_* fields that its samples have once they are decoded. */
static inline uint64_t event_fields(const struct event *event)
{
	const uint64_t packed =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;

	return event->attr.sample_type | (event_has_packed_waits(event) ? packed : 0);
}

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       attr_is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

static inline bool attr_is_page_fault(const struct perf_event_attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
	       attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* Each of its samples is one branch, whose target is the sample's address. */
static inline bool event_is_of_branches(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return attr->type == PERF_TYPE_HARDWARE &&
	       attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && !attr->freq &&
	       attr->sample_period == 1;
}

static inline bool event_is_clock(const struct event *event)
{
	return attr_is_clock(&event->attr);
}

static inline bool event_counts_nanoseconds(const struct event *event)
{
	return event_is_clock(event) || event_is_wait(event) || event_is_waker(event) ||
	       event->has_whole_syscalls;
}

/* Whether they differ at most in modifiers such as :u or :ppp, which a recorder adds by itself. */
bool event_names_agree(const char *a, const char *b);

/* Whether they are one event on two kinds of core, as cpu_core/cycles/ and cpu_atom/cycles/ are. */
bool event_is_same_on_other_cores(const struct event *a, const struct event *b);

#define SAMPLE_STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)

static inline bool event_has_stacks(const struct event *event)
{
	return event_fields(event) & SAMPLE_STACK_FIELDS;
}

/* Whether its branches are the calls that have not returned, as with --call-graph lbr. */
static inline bool event_has_call_branches(const struct event *event)
{
	return (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) &&
	       (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Functions that the recording itself lists for a binary, as simpleperf's do. */
struct symbol_list {
	const char *path;
	/* A symbol's address is an offset in the binary plus this. If the list is relative, that
	 * offset counts from where the binary was mapped. */
	uint64_t shift;
	bool is_relative;
	struct range_index ranges; /* their values are indexes into `names` */
	ARRAY(const char *) names; /* as stored */
};

struct recorded_binary {
	const char *path;
	struct build_id build_id;
	bool in_kernel;
};

/* With what arguments a process has started its program. */
struct process_command {
	uint64_t time;
	int32_t pid;
	const char *text; /* safe to print */
};

/* A function in a process's generated code. */
struct code_name {
	uint64_t since, start, size;
	int32_t pid;
	const char *name; /* not safe to print; empty if it is not known which function is there */
};

/* A function in one of the languages whose frames plumb reads. Its texts are not safe to print. */
struct language_function {
	const char *name, *file; /* the file may be empty */
	uint32_t line; /* where it starts, or 0 */
	enum language language;
	bool is_stand_in; /* it only says what kind of code its host is, in case that has no name */
};

/* A line in such a function. Functions and places are numbered from 1. */
struct language_place {
	uint32_t function, line;
	uint32_t inlined_in; /* an earlier place, or 0 */
};

/* Recordings store these numbers. */
enum runtime_status {
	RUNTIME_READ = 0,
	RUNTIME_UNKNOWN_BUILD = 1,
	RUNTIME_NEEDS_BPF = 2,
	RUNTIME_NEEDS_COPIES = 3, /* of whole stacks, unwound while recording */
	RUNTIME_FORBIDDEN = 4,
	RUNTIME_STATUS_COUNT,
};

/* A runtime that samples were taken in. */
struct recorded_runtime {
	enum language language;
	enum runtime_status status;
	const char *version;
};

struct pmu {
	const char *name;
	uint32_t type;
};

struct cpu_place {
	int32_t core, die, socket; /* -1 if it is not known */
};

/* Each text lists CPUs that belong together, as 0-3,8. */
struct cpu_topology {
	struct text_list sockets, dies, cores;
	ARRAY(struct cpu_place) by_cpu;
};

/* One moment on two clocks. */
struct clock_reference {
	uint32_t clock; /* of the samples */
	uint64_t time, time_of_day; /* the second is 0 if the recording has none */
};

struct compression {
	uint32_t level; /* 0 when not compressed */
	uint32_t ratio;
	uint32_t largest_chunk; /* perf sizes its buffer for one decompressed record by this */
};

/* What tracing_data.h has read, or is to be written. */
struct tracing {
	ARRAY(const struct tracepoint *) formats;
	struct map by_id;
	struct tracepoint_machine machine;
	const char
		*printk_formats; /* the constant strings that fields point to; not safe to print */
	struct buffer encoded; /* for the writer */
};

/* As it was read, so that it can be written again whether or not plumb knows it. */
struct stored_feature {
	uint32_t number;
	struct cursor bytes;
};

/* Text that a recording lacks is NULL, and a number 0. */
struct recording {
	ARRAY(struct event *) events;
	ARRAY(struct recorded_binary) binaries;
	struct text_list command_line;
	ARRAY(struct pmu) pmus;
	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	uint64_t first_sample_time, last_sample_time;
	uint64_t clock_resolution_ns;
	struct clock_reference clock_reference;
	struct cpu_topology topology;
	struct compression compression;
	bool made_by_plumb, made_by_simpleperf;
	bool has_counts; /* it is from `stat record` */
	bool is_about_branches; /* it was recorded with -b or -j */
	uint32_t branch_counter_bits; /* see BRANCH_COUNTERS */
	uint32_t branch_depth; /* how many branches the CPU holds; of several kinds, the least */
	ARRAY(struct symbol_list) symbol_lists;
	struct buffer kallsyms; /* the recorded kernel's, if the recording has a copy */
	struct tracing tracing;
	struct auxtrace_info auxtrace;
	ARRAY(struct open_file)
	open_files; /* at the start of a trace; paths are not safe to print */
	ARRAY(struct process_command) commands; /* those read so far */
	ARRAY(struct code_name) code_names; /* those read so far */
	ARRAY(struct language_function) functions;
	ARRAY(struct language_place) places;
	ARRAY(struct recorded_runtime) runtimes;
	uint64_t late_ticks; /* that a timer was too late for, as far as has been read */
	struct buffer late_code_names; /* for the writer */
	ARRAY(struct stored_feature) stored_features;
	struct buffer guest_build_ids; /* their entries, as stored */

	struct buffer early_feature; /* the pieces so far */
	struct map event_by_id;
	struct map latest_by_config; /* for recording_name_events */
	ARRAY(uint32_t) earlier_of_config; /* by event */
	struct arena arena;
};

/* The event stays where it is for as long as the recording does. */
struct event *recording_add_event(struct recording *recording, const struct perf_event_attr *attr);
void recording_add_event_id(struct recording *recording, struct event *event, uint64_t id);
struct event *recording_find_event(const struct recording *recording, uint64_t id);
/* The last that has that name, or NULL. */
const struct event *recording_event_named(const struct recording *recording, const char *name);
/* `kept_name` is from recording_keep_text. */
void recording_name_event(struct event *event, const char *kept_name);
/* Names the events of that type and config that were stored without a name. */
void recording_name_events(struct recording *recording, uint32_t type, uint64_t config,
			   const char *name);
/* Whether the samples of any event have any of those PERF_SAMPLE_* fields. */
bool recording_has_field(const struct recording *recording, uint64_t fields);
/* NULL if it has none of that number. */
const struct stored_feature *recording_stored_feature(const struct recording *recording,
						      uint64_t number);
/* Empty if it has none. */
struct cursor recording_feature_bytes(const struct recording *recording, enum feature feature);
/* A printable copy of `text` that lives as long as the recording. */
const char *recording_keep_text(struct recording *recording, const char *text);
void recording_free(struct recording *recording);
