/* The cache lines that cores take from each other, and the code on each side. */
#pragma once

#include "analysis/memory/access_counts.h"
#include "session/session.h"

/* What makes a line contended. */
enum contention_measure { BY_ALL_HITM, BY_LOCAL_HITM, BY_REMOTE_HITM, BY_PEER };

uint64_t contention_of(const struct access_counts *counts, enum contention_measure measure);

struct sharing_settings {
	enum contention_measure measure;
	uint64_t line_size;
	bool by_pid, by_tid, by_code, by_binary; /* a line's sides, besides their offset */
	bool keeps_stacks, keeps_all_lines;
};

enum side_latency { LATENCY_REMOTE, LATENCY_LOCAL, LATENCY_OTHER, LATENCY_KINDS };

struct ordered_ids {
	uint32_t *items;
	size_t count, capacity;
};

/* Where the data was, if samples have physical addresses. */
struct data_home {
	struct ordered_ids nodes;
	uint64_t latest, changes; /* of that address */
};

struct side_stack {
	uint32_t stack; /* among `stacks` */
	uint64_t samples;
};

/* What it is not told apart by is that of its first sample. */
struct line_side {
	uint32_t offset, location;
	int32_t pid, tid;
	const char *comm;
	uint64_t ip;
	const char *data; /* a variable or a type's field, or "" */
	struct access_counts counts;
	struct {
		uint64_t sum, count;
	} latencies[LATENCY_KINDS];
	struct data_home home;
	struct ordered_ids cpus, nodes; /* that made the accesses */
	ARRAY(struct side_stack) stacks; /* most samples first */
};

struct cache_line {
	uint64_t address; /* in the first process that has accessed it */
	const char *object; /* see data_object_at */
	struct access_counts counts;
	struct data_home home;
	ARRAY(struct line_side) sides; /* by offset */
};

/* All zeroes is an empty one. */
struct sharing {
	struct access_counts total;
	ARRAY(struct cache_line) lines; /* most contended first */
	struct interner stacks; /* of locations */
	struct interner texts;
};

/* Keeps only the contended lines, unless the settings say otherwise. The session must outlast the
 * result. */
bool sharing_read(struct sharing *sharing, struct session *session,
		  const struct sharing_settings *settings, struct error *error);

void sharing_free(struct sharing *sharing);
