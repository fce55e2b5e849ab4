#include "perfdata/attr.h"

#include "base/memory.h"

#define FIELD(name)                                                                                \
	{                                                                                          \
		offsetof(struct perf_event_attr, name),                                            \
			sizeof(((struct perf_event_attr *)0)->name)                                \
	}

static const struct {
	size_t offset, size;
} numbers[] = {
	FIELD(type),
	FIELD(size),
	FIELD(config),
	FIELD(sample_period),
	FIELD(sample_type),
	FIELD(read_format),
	FIELD(wakeup_events),
	FIELD(bp_type),
	FIELD(config1),
	FIELD(config2),
	FIELD(branch_sample_type),
	FIELD(sample_regs_user),
	FIELD(sample_stack_user),
	FIELD(clockid),
	FIELD(sample_regs_intr),
	FIELD(aux_watermark),
	FIELD(sample_max_stack),
	FIELD(aux_sample_size),
	FIELD(sig_data),
};

static void reverse_bytes(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		uint8_t first = bytes[i];

		bytes[i] = bytes[size - 1 - i];
		bytes[size - 1 - i] = first;
	}
}

static uint8_t reverse_bits(uint8_t byte)
{
	unsigned reversed = 0;

	for (unsigned bit = 0; bit < 8; bit++)
		reversed = reversed << 1 | (byte >> bit & 1);
	return (uint8_t)reversed;
}

struct perf_event_attr attr_decode(struct cursor stored)
{
	struct perf_event_attr attr = { 0 };
	uint8_t *bytes = (uint8_t *)&attr;

	if (stored.left)
		memcpy(&attr, stored.at, size_min(stored.left, sizeof attr));
	if (!stored.swapped)
		return attr;
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		reverse_bytes(bytes + numbers[i].offset, numbers[i].size);

	/* The other byte order fills each byte of a bit field from the other end. */
	uint8_t *flags = bytes + offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);

	for (size_t i = 0; i < sizeof(uint64_t); i++)
		flags[i] = reverse_bits(flags[i]);
	if (attr.precise_ip == 1 || attr.precise_ip == 2) /* its two bits changed places */
		attr.precise_ip ^= 3;
	return attr;
}

/* Changing the byte order is its own inverse. */
void attr_encode(struct buffer *out, const struct perf_event_attr *attr)
{
	struct perf_event_attr stored = attr_decode(cursor_over(attr, sizeof *attr, out->swapped));

	buffer_add(out, &stored, sizeof stored);
}

const char *sample_field_advice(uint64_t field)
{
#define ADVICE(bits, flags)                                                                        \
	{                                                                                          \
		bits, "\n  Record with " flags "."                                                 \
	}
	static const struct {
		uint64_t fields;
		const char *text;
	} advice[] = {
		ADVICE(PERF_SAMPLE_CPU, "--sample-cpu"),
		ADVICE(PERF_SAMPLE_BRANCH_STACK, "-b or -j"),
		ADVICE(PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC, "-d"),
		ADVICE(PERF_SAMPLE_WEIGHT_TYPE, "-W"),
		ADVICE(PERF_SAMPLE_CGROUP, "--all-cgroups"),
		ADVICE(PERF_SAMPLE_REGS_INTR, "-I"),
		ADVICE(PERF_SAMPLE_REGS_USER, "--user-regs"),
		ADVICE(PERF_SAMPLE_PHYS_ADDR, "--phys-data"),
		ADVICE(PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"),
		ADVICE(PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"),
		ADVICE(PERF_SAMPLE_TRANSACTION, "--transaction"),
		ADVICE(PERF_SAMPLE_CALLCHAIN, "-g"),
	};

	for (size_t i = 0; i < COUNT_OF(advice); i++)
		if (advice[i].fields & field)
			return advice[i].text;
	return "";
}
