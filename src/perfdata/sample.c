#include "perfdata/sample.h"

static uint64_t optional_u64(struct cursor *body, uint64_t present)
{
	return present ? cursor_u64(body) : 0;
}

static uint64_t bits_set(uint64_t bits)
{
	return (uint64_t)__builtin_popcountll(bits);
}

static struct cursor decode_branches(struct cursor *body, uint64_t branch_type)
{
	uint64_t count = cursor_u64(body);

	optional_u64(body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);

	struct cursor branches = cursor_split(body, count, sizeof(struct perf_branch_entry));

	if (branch_type & BRANCH_COUNTERS)
		cursor_split(body, count, 8);
	return branches;
}

static struct sample_registers decode_registers(struct cursor *body, uint64_t mask)
{
	struct sample_registers registers = { .abi = cursor_u64(body) };

	if (registers.abi != PERF_SAMPLE_REGS_ABI_NONE) {
		registers.mask = mask;
		registers.values = cursor_split(body, bits_set(mask), 8);
	}
	return registers;
}

static struct cursor decode_stack(struct cursor *body)
{
	uint64_t room = cursor_u64(body);
	struct cursor stack = cursor_split(body, 1, room);
	uint64_t filled = optional_u64(body, room);

	if (filled > room)
		cursor_fail(body);
	return cursor_slice(stack, 0, filled);
}

/* The bytes from where `start` is to where `now` is. */
static struct cursor passed(struct cursor start, const struct cursor *now)
{
	start.left -= now->left;
	return start;
}

static void decode_fixed_fields(struct cursor *body, uint64_t fields, struct sample *sample)
{
	optional_u64(body, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional_u64(body, fields & PERF_SAMPLE_IP);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)cursor_u32(body);
		sample->tid = (int32_t)cursor_u32(body);
	}
	sample->time = optional_u64(body, fields & PERF_SAMPLE_TIME);
	sample->address = optional_u64(body, fields & PERF_SAMPLE_ADDR);
	optional_u64(body, fields & PERF_SAMPLE_ID);
	optional_u64(body, fields & PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU) {
		sample->cpu = (int32_t)cursor_u32(body);
		cursor_u32(body);
	}
	if (fields & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(body);
}

#define LAST_FIELDS                                                                                \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |                \
	 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |                      \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)

/* A newer kernel's follow these. */
static struct sample_extras decode_last_fields(struct cursor *body,
					       const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type;
	struct sample_extras extras = { 0 };

	extras.weight = optional_u64(body, fields & PERF_SAMPLE_WEIGHT_TYPE);
	extras.costs[0] = fields & PERF_SAMPLE_WEIGHT ? extras.weight : (uint32_t)extras.weight;
	extras.costs[1] = fields & PERF_SAMPLE_WEIGHT ? 0 : (uint16_t)(extras.weight >> 32);
	extras.costs[2] = fields & PERF_SAMPLE_WEIGHT ? 0 : extras.weight >> 48;
	extras.data_source = optional_u64(body, fields & PERF_SAMPLE_DATA_SRC);
	extras.transaction = optional_u64(body, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		extras.registers = decode_registers(body, attr->sample_regs_intr);
	extras.physical_address = optional_u64(body, fields & PERF_SAMPLE_PHYS_ADDR);
	extras.cgroup = optional_u64(body, fields & PERF_SAMPLE_CGROUP);
	extras.data_page_size = optional_u64(body, fields & PERF_SAMPLE_DATA_PAGE_SIZE);
	extras.code_page_size = optional_u64(body, fields & PERF_SAMPLE_CODE_PAGE_SIZE);
	cursor_take(body, optional_u64(body, fields & PERF_SAMPLE_AUX));
	return extras;
}

/* The sample's own fields are those of whatever ran when BPF wrote it. */
static bool decode_packed_wait(struct sample *sample)
{
	struct cursor raw = sample->raw;

	sample->pid = (int32_t)cursor_u32(&raw);
	sample->tid = (int32_t)cursor_u32(&raw);
	sample->period = cursor_u64(&raw);
	sample->chain = cursor_split(&raw, cursor_u64(&raw), 8);
	sample->misc =
		(sample->misc & (uint16_t)~PERF_RECORD_MISC_CPUMODE_MASK) | PERF_RECORD_MISC_USER;

	struct cursor leaf = cursor_slice(sample->chain, sizeof(uint64_t), sizeof(uint64_t));

	sample->ip = cursor_u64(&leaf);
	return !raw.overrun;
}

bool sample_decode(const struct record *record, struct sample *sample)
{
	const struct perf_event_attr *attr = &record->event->attr;
	uint64_t fields = attr->sample_type;
	struct cursor body = record->body;

	*sample = (struct sample){
		.event = record->event,
		.misc = record->misc,
		.pid = -1,
		.tid = -1,
		.cpu = -1,
		.period = attr->sample_period,
		.traced = record->traced,
	};
	decode_fixed_fields(&body, fields, sample);
	if (fields & PERF_SAMPLE_READ)
		sample->counters = counter_values_decode(&body, attr->read_format);
	sample->before_chain = passed(record->body, &body);

	if (fields & PERF_SAMPLE_CALLCHAIN)
		sample->chain = cursor_split(&body, cursor_u64(&body), 8);

	struct cursor after_chain = body;

	if (fields & PERF_SAMPLE_RAW)
		sample->raw = cursor_split(&body, 1, cursor_u32(&body));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = decode_branches(&body, attr->branch_sample_type);
	sample->after_chain = passed(after_chain, &body);

	if (fields & PERF_SAMPLE_REGS_USER)
		sample->user_registers = decode_registers(&body, attr->sample_regs_user);
	if (sample->event->keeps_user_registers)
		sample->after_chain = passed(after_chain, &body);
	if (fields & PERF_SAMPLE_STACK_USER)
		sample->user_stack = decode_stack(&body);
	sample->after_stack = body;
	if (fields & LAST_FIELDS)
		decode_last_fields(&body, attr);
	return !body.overrun &&
	       (!event_has_packed_waits(sample->event) || decode_packed_wait(sample));
}

struct sample_extras sample_extras(const struct sample *sample, const struct event *stored_as)
{
	uint64_t fields = stored_as->attr.sample_type;
	struct cursor first = sample->before_chain, ids = first, last = sample->after_stack;
	struct sample_extras extras = decode_last_fields(&last, &stored_as->attr);

	cursor_take(&ids, size_of_words(fields & FIELDS_BEFORE_ID));
	extras.id = fields & PERF_SAMPLE_ID ? cursor_u64(&ids)
					    : optional_u64(&first, fields & PERF_SAMPLE_IDENTIFIER);
	extras.stream_id = optional_u64(&ids, fields & PERF_SAMPLE_STREAM_ID);
	return extras;
}

size_t sample_chain_room(const struct sample *sample)
{
	size_t others = RECORD_HEADER_SIZE + sample->before_chain.left + sizeof(uint64_t) +
			sample->after_chain.left + sample->after_stack.left;

	return (RECORD_MAX_SIZE - size_min(others, RECORD_MAX_SIZE)) / sizeof(uint64_t);
}

void sample_encode_unwound(struct buffer *out, const struct sample *sample, const uint64_t *chain,
			   size_t length, enum stop_reason stop)
{
	size_t start =
		record_begin(out, PERF_RECORD_SAMPLE, sample_misc_with_stop(sample->misc, stop));

	buffer_add(out, sample->before_chain.at, sample->before_chain.left);
	buffer_add_u64(out, length);
	buffer_add_words(out, chain, length);
	buffer_add(out, sample->after_chain.at, sample->after_chain.left);
	buffer_add(out, sample->after_stack.at, sample->after_stack.left);
	record_end(out, start);
}

void sample_encode_first_fields(struct buffer *out, const struct sample *sample)
{
	uint64_t fields = sample->event->attr.sample_type;

	buffer_fill(out, 0, size_of_words(fields & PERF_SAMPLE_IDENTIFIER));
	if (fields & PERF_SAMPLE_IP)
		buffer_add_u64(out, sample->ip);
	if (fields & PERF_SAMPLE_TID) {
		buffer_add_u32(out, (uint32_t)sample->pid);
		buffer_add_u32(out, (uint32_t)sample->tid);
	}
	buffer_fill(out, 0,
		    size_of_words(fields & FIELDS_BEFORE_PERIOD &
				  ~(uint64_t)(FIELDS_BEFORE_TIME | PERF_SAMPLE_CPU)));
	if (fields & PERF_SAMPLE_CPU) {
		buffer_add_u32(out, (uint32_t)sample->cpu);
		buffer_add_u32(out, 0);
	}
	buffer_fill(out, 0, size_of_words(fields & PERF_SAMPLE_PERIOD));
}

void sample_attr_after_unwinding(struct perf_event_attr *attr, bool keeps_user_registers)
{
	if (!keeps_user_registers) {
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = 0;
	}
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 0;
}

bool sample_set_period(struct buffer *out, size_t start, const struct perf_event_attr *attr,
		       uint64_t period)
{
	size_t at = start + RECORD_HEADER_SIZE +
		    size_of_words(attr->sample_type & FIELDS_BEFORE_PERIOD);
	size_t following = out->count - at;

	if (!(attr->sample_type & PERF_SAMPLE_PERIOD)) {
		if (out->count - start + sizeof period > RECORD_MAX_SIZE)
			return false;
		buffer_add_u64(out, 0);
		memmove(out->items + at + sizeof period, out->items + at, following);
		record_end(out, start);
	}
	buffer_set_u64(out, at, period);
	return true;
}

void sample_set_time(struct buffer *out, size_t start, const struct perf_event_attr *attr,
		     uint64_t time)
{
	buffer_set_u64(out,
		       start + RECORD_HEADER_SIZE +
			       size_of_words(attr->sample_type & FIELDS_BEFORE_TIME),
		       time);
}

void sample_set_ip(struct buffer *out, size_t start, const struct perf_event_attr *attr,
		   uint64_t ip)
{
	buffer_set_u64(out,
		       start + RECORD_HEADER_SIZE +
			       size_of_words(attr->sample_type & PERF_SAMPLE_IDENTIFIER),
		       ip);
}
