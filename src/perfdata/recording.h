/* What a recording says about itself: its events, its machine and its binaries. The reader fills
 * one in and the writer stores one. All zeroes is an empty one. Its text is safe to print, but for
 * the paths of binaries. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/build_id.h"
#include "base/map.h"
#include "perfdata/format.h"

/* Events that were counted together. They follow each other in the recording, leader first. */
struct event_group {
	const char *name; /* NULL if it was given none */
	uint32_t first, count;
};

struct event {
	struct perf_event_attr attr; /* in the host's byte order */
	const char *name;
	ARRAY(uint64_t) ids; /* one for each time it was opened, by which records refer to it */
	uint32_t index;
	const struct event_group *group; /* NULL if it is in none */
	bool resolved_chains; /* see PLUMB_RESOLVED_CHAINS */
};

#define SAMPLE_STACK_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)

static inline bool event_has_stacks(const struct event *event)
{
	return event->attr.sample_type & SAMPLE_STACK_FIELDS;
}

struct recorded_binary {
	const char *path;
	struct build_id build_id;
	bool in_kernel;
};

struct pmu {
	const char *name;
	uint32_t type;
};

struct compression {
	uint32_t level; /* 0 when not compressed */
	uint32_t ratio;
	uint32_t largest_chunk; /* perf sizes its buffer for one decompressed record by this */
};

/* Text that a recording lacks is NULL, and a number 0. */
struct recording {
	ARRAY(struct event *) events;
	ARRAY(struct recorded_binary) binaries;
	ARRAY(const char *) command_line;
	ARRAY(struct pmu) pmus;
	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	uint64_t first_sample_time, last_sample_time;
	uint64_t clock_resolution_ns;
	struct compression compression;
	bool made_by_plumb;

	struct map event_by_id;
	struct arena arena;
};

/* The event stays where it is for as long as the recording does. */
struct event *recording_add_event(struct recording *recording, const struct perf_event_attr *attr);
void recording_add_event_id(struct recording *recording, struct event *event, uint64_t id);
struct event *recording_find_event(const struct recording *recording, uint64_t id);
/* Whether the samples of any event have any of those PERF_SAMPLE_* fields. */
bool recording_has_field(const struct recording *recording, uint64_t fields);
/* A printable copy of `text` that lives as long as the recording. */
const char *recording_keep_text(struct recording *recording, const char *text);
void recording_free(struct recording *recording);
