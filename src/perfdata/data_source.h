/* Where the data of a sampled access came from: PERF_SAMPLE_DATA_SRC. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>

/* The two bits that follow PERF_MEM_SNOOP_*. */
enum { SNOOP_FORWARD = 1 << 5, SNOOP_PEER = 1 << 6 };

/* Each has the bits or the number of its PERF_MEM_* names. */
struct data_source {
	unsigned operation, level, snoop, lock, tlb, level_number, blocks, hops;
	bool is_remote;
};

struct data_source data_source_decode(uint64_t word);

/* These give perf's words. */
void data_source_add_operation(struct buffer *out, struct data_source source);
void data_source_add_level(struct buffer *out, struct data_source source);
void data_source_add_snoop(struct buffer *out, struct data_source source);
void data_source_add_tlb(struct buffer *out, struct data_source source);
void data_source_add_lock(struct buffer *out, struct data_source source);
void data_source_add_blocks(struct buffer *out, struct data_source source);
void data_source_add_all(struct buffer *out, struct data_source source);

/* Its PERF_MEM_LVL_* bits, also where the CPU gives only a level's number. */
unsigned data_source_levels(struct data_source source);
