/* The layouts that a filter built for perf expects, as perf-dlfilter(1) gives them. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

struct dlfilter_sample {
	uint32_t size;
	uint16_t instruction_latency, pipeline_cycles;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, address, id, stream_id, period, weight, transaction;
	uint64_t traced_instructions, traced_cycles; /* only a hardware trace has these */
	int32_t cpu;
	uint32_t branch_flags; /* and these */
	uint64_t data_source, physical_address, data_page_size, code_page_size, cgroup;
	uint8_t mode, address_has_symbol;
	uint16_t misc;
	uint32_t raw_size;
	const void *raw;
	uint64_t branch_count;
	const struct perf_branch_entry *branches;
	uint64_t chain_length;
	const uint64_t *chain;
	const char *event;
	int32_t guest_pid, guest_cpu;
};

struct dlfilter_place {
	uint32_t size;
	uint32_t symbol_offset;
	const char *symbol;
	uint64_t offset, symbol_start, symbol_end;
	const char *binary;
	uint8_t binding; /* STB_* */
	uint8_t is_64_bit, is_in_kernel;
	uint32_t build_id_size;
	const uint8_t *build_id;
	/* Only for the place of the sample. */
	uint8_t is_filtered_out;
	const char *comm;
};

/* The start of the filter's `perf_dlfilter_fns`. */
struct dlfilter_services {
	const struct dlfilter_place *(*place_of_sample)(void *context);
	const struct dlfilter_place *(*place_of_address)(void *context);
	char **(*arguments)(void *context, int *count);
	int32_t (*resolve)(void *context, uint64_t address, struct dlfilter_place *place);
	const uint8_t *(*instruction)(void *context, uint32_t *size);
	const char *(*source_line)(void *context, uint32_t *line);
	const struct perf_event_attr *(*attr)(void *context);
	int32_t (*read_code)(void *context, uint64_t address, void *bytes, uint32_t size);
	void (*release_place)(void *context, struct dlfilter_place *place); /* since perf 6.6 */
};

typedef int dlfilter_callback(void *state, const struct dlfilter_sample *sample, void *context);
