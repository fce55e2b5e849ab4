#include "views/attr_text.h"

#include "base/memory.h"

#include <inttypes.h>

static void print_decimal(FILE *out, const char *name, uint64_t value)
{
	if (value)
		fprintf(out, ", %s = %" PRIu64, name, value);
}

static void print_hex(FILE *out, const char *name, uint64_t value)
{
	if (value)
		fprintf(out, ", %s = %#" PRIx64, name, value);
}

static void print_bits(FILE *out, const char *name, uint64_t value, const char *const *bits,
		       size_t count)
{
	const char *separator = " = ";

	if (value)
		fprintf(out, ", %s", name);
	for (size_t bit = 0; bit < count; bit++) {
		if (value >> bit & 1) {
			fprintf(out, "%s%s", separator, bits[bit]);
			separator = "|";
		}
	}
}

#define DECIMAL(field) print_decimal(out, #field, (uint64_t)attr->field)
#define HEX(field) print_hex(out, #field, attr->field)
#define BITS(field, names) print_bits(out, #field, attr->field, names, COUNT_OF(names))

static void print_flags(FILE *out, const struct perf_event_attr *attr)
{
	DECIMAL(disabled);
	DECIMAL(inherit);
	DECIMAL(pinned);
	DECIMAL(exclusive);
	DECIMAL(exclude_user);
	DECIMAL(exclude_kernel);
	DECIMAL(exclude_hv);
	DECIMAL(exclude_idle);
	DECIMAL(mmap);
	DECIMAL(comm);
	DECIMAL(freq);
	DECIMAL(inherit_stat);
	DECIMAL(enable_on_exec);
	DECIMAL(task);
	DECIMAL(watermark);
	DECIMAL(precise_ip);
	DECIMAL(mmap_data);
	DECIMAL(sample_id_all);
	DECIMAL(exclude_host);
	DECIMAL(exclude_guest);
	DECIMAL(exclude_callchain_kernel);
	DECIMAL(exclude_callchain_user);
	DECIMAL(mmap2);
	DECIMAL(comm_exec);
	DECIMAL(use_clockid);
	DECIMAL(context_switch);
	DECIMAL(write_backward);
	DECIMAL(namespaces);
	DECIMAL(ksymbol);
	DECIMAL(bpf_event);
	DECIMAL(aux_output);
	DECIMAL(cgroup);
	DECIMAL(text_poke);
	DECIMAL(build_id);
}

void attr_text_print(FILE *out, const struct perf_event_attr *attr)
{
	static const char *const sample_bits[] = {
		"IP",
		"TID",
		"TIME",
		"ADDR",
		"READ",
		"CALLCHAIN",
		"ID",
		"CPU",
		"PERIOD",
		"STREAM_ID",
		"RAW",
		"BRANCH_STACK",
		"REGS_USER",
		"STACK_USER",
		"WEIGHT",
		"DATA_SRC",
		"IDENTIFIER",
		"TRANSACTION",
		"REGS_INTR",
		"PHYS_ADDR",
		"AUX",
		"CGROUP",
		"DATA_PAGE_SIZE",
		"CODE_PAGE_SIZE",
		"WEIGHT_STRUCT",
	};
	static const char *const read_bits[] = { "TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID",
						 "GROUP", "LOST" };

	DECIMAL(type);
	DECIMAL(size);
	HEX(config);
	print_decimal(out, "{ sample_period, sample_freq }", attr->sample_period);
	BITS(sample_type, sample_bits);
	BITS(read_format, read_bits);
	print_flags(out, attr);
	print_decimal(out, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	DECIMAL(bp_type);
	print_hex(out, "{ bp_addr, config1 }", attr->config1);
	print_hex(out, "{ bp_len, config2 }", attr->config2);
	HEX(branch_sample_type);
	HEX(sample_regs_user);
	DECIMAL(sample_stack_user);
	DECIMAL(clockid);
	HEX(sample_regs_intr);
	DECIMAL(aux_watermark);
	DECIMAL(sample_max_stack);
	DECIMAL(aux_sample_size);
}
