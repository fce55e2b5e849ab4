#include "perfdata/attr_text.h"

#include "base/text.h"

#include <inttypes.h>

struct printer {
	FILE *out;
	enum attr_layout layout;
};

/* Starts a field, unless it is 0. */
static bool print_name(const struct printer *printer, const char *name, uint64_t value)
{
	if (value && printer->layout == ATTR_AS_TABLE)
		fprintf(printer->out, "\n  %-32s ", name);
	else if (value && printer->layout == ATTR_IN_HEADER)
		fprintf(printer->out, ", %s = ", name);
	else if (value)
		fprintf(printer->out, "%c %s: ", text_equals(name, "type") ? ':' : ',', name);
	return value;
}

static void print_decimal(const struct printer *printer, const char *name, uint64_t value)
{
	if (print_name(printer, name, value))
		fprintf(printer->out, "%" PRIu64, value);
}

static void print_hex(const struct printer *printer, const char *name, uint64_t value)
{
	if (print_name(printer, name, value))
		fprintf(printer->out, "%#" PRIx64, value);
}

/* perf lists five of a sample's fields out of turn. */
static size_t sample_bit_at(size_t place)
{
	static const uint8_t moved[] = { 16, 18, 15, 14, 17 };
	const size_t first = 14;

	return place - first < COUNT_OF(moved) ? moved[place - first] : place;
}

static void print_bits(const struct printer *printer, const char *name, uint64_t value,
		       const char *const *bits, size_t count, size_t (*bit_at)(size_t place))
{
	const char *separator = "";

	print_name(printer, name, value);
	for (size_t place = 0; place < count; place++) {
		size_t bit = bit_at ? bit_at(place) : place;

		if (value >> bit & 1) {
			fprintf(printer->out, "%s%s", separator, bits[bit]);
			separator = "|";
		}
	}
	if (value >> count)
		fprintf(printer->out, "%s%#" PRIx64, separator, value >> count << count);
}

#define DECIMAL(field) print_decimal(printer, #field, (uint64_t)attr->field)
#define HEX(field) print_hex(printer, #field, attr->field)
#define BITS(field, names) print_bits(printer, #field, attr->field, names, COUNT_OF(names), NULL)

static void print_flags(const struct printer *printer, const struct perf_event_attr *attr)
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

static const char *name_among(uint64_t number, const char *const *names, size_t count)
{
	return number < count ? names[number] : NULL;
}

static void print_meaning(const struct printer *printer, const char *prefix, const char *name)
{
	if (name)
		fprintf(printer->out, " (%s%s)", prefix, name);
}

static void print_kind(const struct printer *printer, const struct event *event)
{
	static const char *const types[] = { "HARDWARE", "SOFTWARE", "TRACEPOINT",
					     "HW_CACHE", "RAW",	     "BREAKPOINT" };
	static const char *const hardware[] = { "CPU_CYCLES",
						"INSTRUCTIONS",
						"CACHE_REFERENCES",
						"CACHE_MISSES",
						"BRANCH_INSTRUCTIONS",
						"BRANCH_MISSES",
						"BUS_CYCLES",
						"STALLED_CYCLES_FRONTEND",
						"STALLED_CYCLES_BACKEND",
						"REF_CPU_CYCLES" };
	static const char *const software[] = {
		"CPU_CLOCK",	    "TASK_CLOCK",      "PAGE_FAULTS",	  "CONTEXT_SWITCHES",
		"CPU_MIGRATIONS",   "PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS",
		"EMULATION_FAULTS", "DUMMY",	       "BPF_OUTPUT",	  "CGROUP_SWITCHES"
	};
	const struct perf_event_attr *attr = &event->attr;

	print_name(printer, "type", true);
	fprintf(printer->out, "%u", attr->type);
	print_meaning(printer, "PERF_TYPE_", name_among(attr->type, types, COUNT_OF(types)));
	DECIMAL(size);
	print_name(printer, "config", true);
	fprintf(printer->out, "%#" PRIx64, (uint64_t)attr->config);
	if (attr->type == PERF_TYPE_HARDWARE)
		print_meaning(printer, "PERF_COUNT_HW_",
			      name_among(attr->config, hardware, COUNT_OF(hardware)));
	else if (attr->type == PERF_TYPE_SOFTWARE)
		print_meaning(printer, "PERF_COUNT_SW_",
			      name_among(attr->config, software, COUNT_OF(software)));
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		print_meaning(printer, "", event->name);
}

static void print_fields(const struct printer *printer, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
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
	static const char *const branch_bits[] = {
		"USER",	      "KERNEL",	    "HV",	"ANY",	    "ANY_CALL",
		"ANY_RETURN", "IND_CALL",   "ABORT_TX", "IN_TX",    "NO_TX",
		"COND",	      "CALL_STACK", "IND_JUMP", "CALL",	    "NO_FLAGS",
		"NO_CYCLES",  "TYPE_SAVE",  "HW_INDEX", "PRIV_SAVE"
	};

	print_kind(printer, event);
	print_decimal(printer, "{ sample_period, sample_freq }", attr->sample_period);
	print_bits(printer, "sample_type", attr->sample_type, sample_bits, COUNT_OF(sample_bits),
		   sample_bit_at);
	BITS(read_format, read_bits);
	print_flags(printer, attr);
	print_decimal(printer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	DECIMAL(bp_type);
	print_hex(printer, "{ bp_addr, config1 }", attr->config1);
	print_hex(printer, "{ bp_len, config2 }", attr->config2);
	BITS(branch_sample_type, branch_bits);
	HEX(sample_regs_user);
	DECIMAL(sample_stack_user);
	DECIMAL(clockid);
	HEX(sample_regs_intr);
	DECIMAL(aux_watermark);
	DECIMAL(sample_max_stack);
	DECIMAL(aux_sample_size);
}

void attr_text_print(FILE *out, const struct event *event, enum attr_layout layout)
{
	print_fields(&(struct printer){ out, layout }, event);
}

void attr_text_print_table(FILE *out, const struct event *event)
{
	static const char rule[] = "------------------------------------------------------------";

	fprintf(out, "%s\nperf_event_attr:", rule);
	attr_text_print(out, event, ATTR_AS_TABLE);
	fprintf(out, "\n%s\n", rule);
}
