/* Cuts the trace of each ring into chunks, which can be decoded without each other. */
#pragma once

#include "itrace/sideband.h"

struct trace_ring {
	int32_t cpu; /* -1 if it is one thread's */
	struct turn owner;
	struct auxtrace_buffers
		buffers; /* without padding or overlap; it does not own their bytes */
	size_t first_chunk, chunk_count;
};

struct chunk {
	uint64_t time; /* at its start, and never before that of its ring's last */
	uint32_t ring;
	uint32_t buffer; /* in which it starts; it may go on in the next ones */
	size_t start, size;
	bool follows_loss;
	/* Where the path is at its start and at its end; 0 if tracing is off, or that is not known.
	 */
	uint64_t first_ip, last_ip;
};

/* Set those above the gap, and leave the rest as zeroes. */
struct trace {
	const struct auxtrace_info *info;
	const struct sideband *sideband;
	uint64_t config; /* of its event */
	const char *cpu_id; /* or NULL */
	bool is_timeless; /* so that all of it comes after the records */
	bool counts_cycles, is_of_user_space;

	ARRAY(struct trace_ring) rings;
	ARRAY(struct chunk) chunks; /* ring by ring */
};

void trace_cut(struct trace *trace, const struct auxtrace_buffers *buffers);

/* Replaces what is in `bytes`. */
void chunk_gather(const struct trace *trace, const struct chunk *chunk, struct buffer *bytes);

/* For a count that has only the bits of a TSC packet. */
uint64_t chunk_time_of(const struct trace *trace, const struct chunk *chunk, uint64_t tsc);

void trace_free(struct trace *trace);
