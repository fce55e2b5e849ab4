#include "analysis/profile/memory_keys.h"

#include "analysis/memory/sample_data.h"
#include "perfdata/data_source.h"
#include "perfdata/sample_words.h"

#include <inttypes.h>

enum { CACHE_LINE = 64 };

static struct sample_extras extras_of(const struct sort_input *input)
{
	return sample_extras(&input->resolved->sample, input->resolved->stored_as);
}

static struct buffer start_with_mode(const struct sort_input *input)
{
	struct buffer text = { 0 };

	buffer_add_text(&text, sample_in_kernel(&input->resolved->sample) ? "[k] " : "[.] ");
	return text;
}

static union sort_value name_data(const struct sort_input *input, uint64_t address)
{
	struct buffer text = start_with_mode(input);

	sample_data_add_name(&text, input->machine, input->resolved, address);
	return sort_value_of_buffer(input, &text);
}

static union sort_value get_symbol(const struct sort_input *input)
{
	return name_data(input, input->resolved->sample.address);
}

static union sort_value get_cache_line(const struct sort_input *input)
{
	return name_data(input, input->resolved->sample.address / CACHE_LINE * CACHE_LINE);
}

static union sort_value get_object(const struct sort_input *input)
{
	return sort_value_of_text(intern_text(&input->machine->comms,
					      sample_data_object(input->machine, input->resolved)));
}

static union sort_value get_physical_address(const struct sort_input *input)
{
	struct buffer text = start_with_mode(input);

	buffer_format(&text, "%#.16" PRIx64, extras_of(input).physical_address);
	return sort_value_of_buffer(input, &text);
}

static union sort_value get_page_size(const struct sort_input *input)
{
	struct buffer text = { 0 };

	sample_words_add_page_size(&text, extras_of(input).data_page_size);
	return sort_value_of_buffer(input, &text);
}

static union sort_value say(const struct sort_input *input,
			    void (*add)(struct buffer *out, struct data_source source))
{
	struct buffer text = { 0 };

	add(&text, data_source_decode(extras_of(input).data_source));
	return sort_value_of_buffer(input, &text);
}

static void add_cache(struct buffer *out, struct data_source source)
{
	const unsigned levels = data_source_levels(source);

	buffer_add_text(out,
			!(levels & PERF_MEM_LVL_HIT) ? "N/A"
			: levels & PERF_MEM_LVL_L1   ? "L1"
			: levels & PERF_MEM_LVL_LFB  ? "L1-buf"
			: levels & PERF_MEM_LVL_L2   ? "L2"
			: levels & (PERF_MEM_LVL_L3 | PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)
				? "L3"
				: "N/A");
}

static void add_memory(struct buffer *out, struct data_source source)
{
	const unsigned levels = data_source_levels(source);

	buffer_add_text(out, !(levels & PERF_MEM_LVL_HIT) ? "N/A"
			     : levels & (PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 |
					 PERF_MEM_LVL_REM_RAM2)
				     ? "RAM"
			     : levels & PERF_MEM_LVL_IO	 ? "I/O"
			     : levels & PERF_MEM_LVL_UNC ? "Uncached"
							 : "N/A");
}

#define SAYING(name, add)                                                                          \
	static union sort_value name(const struct sort_input *input)                               \
	{                                                                                          \
		return say(input, add);                                                            \
	}

SAYING(get_level, data_source_add_level)
SAYING(get_snoop, data_source_add_snoop)
SAYING(get_tlb, data_source_add_tlb)
SAYING(get_lock, data_source_add_lock)
SAYING(get_blocks, data_source_add_blocks)
SAYING(get_operation, data_source_add_operation)
SAYING(get_cache, add_cache)
SAYING(get_memory, add_memory)

static union sort_value get_type(const struct sort_input *input)
{
	return sort_value_of_text(intern_text(
		&input->machine->comms,
		data_access_type_name(sample_data_access(input->machine, input->resolved))));
}

static union sort_value get_field(const struct sort_input *input)
{
	struct buffer text = { 0 };

	data_access_add_field(&text, sample_data_access(input->machine, input->resolved));
	return sort_value_of_buffer(input, &text);
}

static union sort_value get_line_of_type(const struct sort_input *input)
{
	const struct data_access access = sample_data_access(input->machine, input->resolved);
	struct buffer text = { 0 };

	buffer_add_text(&text, data_access_type_name(access));
	if (access.type)
		buffer_format(&text, ": cache-line %" PRIu64, access.offset / CACHE_LINE);
	return sort_value_of_buffer(input, &text);
}

// clang-format off
#define SOURCE(getter) ABOUT_SAMPLE, PERF_SAMPLE_DATA_SRC, .get = (getter), .is_comparable = true

static const struct sort_key keys[] = {
	{ "symbol_daddr", "Data Symbol", "the variable that is accessed, or its address",
	  ABOUT_SAMPLE, PERF_SAMPLE_ADDR, .get = get_symbol },
	{ "dso_daddr", "Data Object", "its binary or file, or the heap or the stack",
	  ABOUT_SAMPLE, PERF_SAMPLE_ADDR, .get = get_object, .is_comparable = true },
	{ "dcacheline", "Data Cacheline", "its cache line",
	  ABOUT_SAMPLE, PERF_SAMPLE_ADDR, .get = get_cache_line },
	{ "phys_daddr", "Data Physical Address", "its physical address",
	  ABOUT_SAMPLE, PERF_SAMPLE_PHYS_ADDR, .get = get_physical_address },
	{ "data_page_size", "Data Page Size", "the size of its page",
	  ABOUT_SAMPLE, PERF_SAMPLE_DATA_PAGE_SIZE, .get = get_page_size },
	{ "mem", "Memory access", "where it was found", SOURCE(get_level) },
	{ "cache", "Cache", "the cache that had it", SOURCE(get_cache) },
	{ "memory", "Memory", "or the kind of memory", SOURCE(get_memory) },
	{ "op", "Mem Op", "whether it was loaded or stored", SOURCE(get_operation) },
	{ "snoop", "Snoop", "whether another core had it", SOURCE(get_snoop) },
	{ "tlb", "TLB access", "where its page was looked up", SOURCE(get_tlb) },
	{ "dtlb", "D-TLB", "the same", SOURCE(get_tlb) },
	{ "locked", "Locked", "whether the access was locked", SOURCE(get_lock) },
	{ "blocked", "Blocked", "why a load had to wait for a store", SOURCE(get_blocks) },
	{ "type", "Data Type", "the type that is accessed",
	  ABOUT_SAMPLE, .get = get_type, .is_comparable = true },
	{ "typeoff", "Data Type Offset", "the same, with the field",
	  ABOUT_SAMPLE, .get = get_field, .is_comparable = true },
	{ "typecln", "Data Type Cacheline", "the same, with the cache line in it",
	  ABOUT_SAMPLE, .get = get_line_of_type, .is_comparable = true },
};
// clang-format on

const struct sort_key *memory_key_at(size_t index)
{
	return index < COUNT_OF(keys) ? &keys[index] : NULL;
}
