/* The records of a hardware trace, which the kernel puts in a ring of its own: the AUX area. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum auxtrace_type {
	AUXTRACE_NONE,
	AUXTRACE_INTEL_PT,
	AUXTRACE_INTEL_BTS,
	AUXTRACE_CORESIGHT,
	AUXTRACE_ARM_SPE,
};

/* The source of a branch, its target and flags. */
enum { BTS_ENTRY_SIZE = 24 };

/* From the CPU's time stamp counter to the clock of the samples. */
struct tsc_conversion {
	uint64_t shift, multiplier, zero;
	bool is_known;
};

uint64_t tsc_to_time(const struct tsc_conversion *conversion, uint64_t tsc);

/* How a recording tells which thread a CPU runs. */
enum switch_records { SWITCHES_NONE, SWITCHES_OF_TASKS = 2, SWITCHES_OF_CPUS = 3 };

/* What a decoder needs besides the trace. */
struct auxtrace_info {
	uint32_t type; /* enum auxtrace_type */
	uint32_t pmu_type;
	struct tsc_conversion tsc;
	bool is_snapshot;

	/* For Intel PT. The bits are those of the event's config. */
	uint64_t tsc_bit, noretcomp_bit, mtc_bit, mtc_period_bits, cyc_bit;
	uint64_t switches; /* enum switch_records */
	bool is_per_cpu;
	uint64_t tsc_per_ctc[2]; /* as a fraction */
	uint64_t nominal_ratio; /* of the core's clock to the bus's */
};

static inline bool auxtrace_is_intels(const struct auxtrace_info *info)
{
	return info->type == AUXTRACE_INTEL_PT || info->type == AUXTRACE_INTEL_BTS;
}

const char *auxtrace_name(uint32_t type);

/* The fields that an older recorder left out are 0. */
struct auxtrace_info auxtrace_info_decode(struct cursor body);
void auxtrace_info_encode(struct buffer *out, const struct auxtrace_info *info);

/* What one reading of a ring gave. */
struct auxtrace_buffer {
	uint64_t offset; /* among all the bytes of that ring */
	uint64_t reference; /* the time stamp counter when it was read */
	uint32_t ring;
	int32_t tid, cpu; /* or -1 */
	const uint8_t *bytes;
	size_t size;
	bool owns_bytes;
};

struct auxtrace_buffers {
	struct auxtrace_buffer *items;
	size_t count, capacity;
};

/* All but the bytes, which follow the record. */
struct auxtrace_buffer auxtrace_buffer_decode(struct cursor body);
/* With the bytes, and zeroes up to a multiple of 8. */
void auxtrace_buffer_encode(struct buffer *out, const struct auxtrace_buffer *buffer);

void auxtrace_buffers_free(struct auxtrace_buffers *buffers);

/* Why a part of a trace is missing. These are perf's numbers. */
enum trace_fault {
	TRACE_BAD_PACKET = 3,
	TRACE_NO_CODE = 5,
	TRACE_MISMATCH = 6,
	TRACE_OVERFLOW = 7,
	TRACE_LOST = 8,
	TRACE_ENDLESS_LOOP = 10,
	TRACE_FAULT_COUNT,
};

struct auxtrace_error {
	uint32_t code; /* enum trace_fault */
	int32_t cpu, pid, tid;
	uint64_t ip, time;
	const char *message; /* once decoded; not safe to print */
};

bool auxtrace_error_decode(struct cursor body, struct auxtrace_error *gap);
void auxtrace_error_encode(struct buffer *out, const struct auxtrace_error *gap);
