#include "perfdata/auxtrace.h"

#include "perfdata/record.h"

enum { ERROR_OF_DECODING = 1, ERROR_WITH_TIME = 1, ERROR_MESSAGE_SIZE = 64 };

uint64_t tsc_to_time(const struct tsc_conversion *conversion, uint64_t tsc)
{
	const unsigned shift = conversion->shift % 64;
	const uint64_t rest = tsc & ((UINT64_C(1) << shift) - 1);

	return conversion->zero + (tsc >> shift) * conversion->multiplier +
	       (rest * conversion->multiplier >> shift);
}

const char *auxtrace_name(uint32_t type)
{
	static const char *const names[] = { "hardware", "Intel PT", "Intel BTS", "CoreSight",
					     "Arm SPE" };

	return names[type < COUNT_OF(names) ? type : 0];
}

struct auxtrace_info auxtrace_info_decode(struct cursor body)
{
	struct auxtrace_info info = { .type = cursor_u32(&body) };

	cursor_u32(&body);
	if (!auxtrace_is_intels(&info))
		return info;
	info.pmu_type = (uint32_t)cursor_u64(&body);
	info.tsc.shift = cursor_u64(&body);
	info.tsc.multiplier = cursor_u64(&body);
	info.tsc.zero = cursor_u64(&body);
	info.tsc.is_known = cursor_u64(&body);
	if (info.type == AUXTRACE_INTEL_BTS) {
		info.is_snapshot = cursor_u64(&body);
		return info;
	}
	info.tsc_bit = cursor_u64(&body);
	info.noretcomp_bit = cursor_u64(&body);
	info.switches = cursor_u64(&body);
	info.is_snapshot = cursor_u64(&body);
	info.is_per_cpu = cursor_u64(&body);
	info.mtc_bit = cursor_u64(&body);
	info.mtc_period_bits = cursor_u64(&body);
	info.tsc_per_ctc[0] = cursor_u64(&body);
	info.tsc_per_ctc[1] = cursor_u64(&body);
	info.cyc_bit = cursor_u64(&body);
	info.nominal_ratio = cursor_u64(&body);
	return info;
}

void auxtrace_info_encode(struct buffer *out, const struct auxtrace_info *info)
{
	const uint64_t common[] = { info->pmu_type, info->tsc.shift, info->tsc.multiplier,
				    info->tsc.zero, info->tsc.is_known };
	const uint64_t of_pt[] = { info->tsc_bit,	  info->noretcomp_bit,
				   info->switches,	  info->is_snapshot,
				   info->is_per_cpu,	  info->mtc_bit,
				   info->mtc_period_bits, info->tsc_per_ctc[0],
				   info->tsc_per_ctc[1],  info->cyc_bit,
				   info->nominal_ratio,	  0 /* the length of an address filter */ };
	size_t start = record_begin(out, RECORD_AUXTRACE_INFO, 0);

	buffer_add_u32(out, info->type);
	buffer_add_u32(out, 0);
	buffer_add_words(out, common, COUNT_OF(common));
	if (info->type == AUXTRACE_INTEL_BTS)
		buffer_add_u64(out, info->is_snapshot);
	else
		buffer_add_words(out, of_pt, COUNT_OF(of_pt));
	record_end(out, start);
}

struct auxtrace_buffer auxtrace_buffer_decode(struct cursor body)
{
	struct auxtrace_buffer buffer = { .size = (size_t)cursor_u64(&body) };

	buffer.offset = cursor_u64(&body);
	buffer.reference = cursor_u64(&body);
	buffer.ring = cursor_u32(&body);
	buffer.tid = (int32_t)cursor_u32(&body);
	buffer.cpu = (int32_t)cursor_u32(&body);
	return buffer;
}

void auxtrace_buffer_encode(struct buffer *out, const struct auxtrace_buffer *buffer)
{
	const size_t padding = -buffer->size % sizeof(uint64_t);
	size_t start = record_begin(out, RECORD_AUXTRACE, 0);

	buffer_add_u64(out, buffer->size + padding);
	buffer_add_u64(out, buffer->offset);
	buffer_add_u64(out, buffer->reference);
	buffer_add_u32(out, buffer->ring);
	buffer_add_u32(out, (uint32_t)buffer->tid);
	buffer_add_u32(out, (uint32_t)buffer->cpu);
	record_end(out, start);
	buffer_add(out, buffer->bytes, buffer->size);
	buffer_fill(out, 0, padding);
}

void auxtrace_buffers_free(struct auxtrace_buffers *buffers)
{
	array_for_each (buffer, buffers)
		if (buffer->owns_bytes)
			free((void *)buffer->bytes);
	array_free(buffers);
}

bool auxtrace_error_decode(struct cursor body, struct auxtrace_error *gap)
{
	cursor_u32(&body);
	gap->code = cursor_u32(&body);
	gap->cpu = (int32_t)cursor_u32(&body);
	gap->pid = (int32_t)cursor_u32(&body);
	gap->tid = (int32_t)cursor_u32(&body);

	uint32_t format = cursor_u32(&body);

	gap->ip = cursor_u64(&body);
	gap->time = format >= ERROR_WITH_TIME ? cursor_u64(&body) : 0;
	gap->message = cursor_string(&body);
	return !body.overrun;
}

void auxtrace_error_encode(struct buffer *out, const struct auxtrace_error *gap)
{
	/* Other tools match these words. */
	static const char *const messages[TRACE_FAULT_COUNT] = {
		[TRACE_BAD_PACKET] = "Bad packet",
		[TRACE_NO_CODE] = "Failed to get instruction",
		[TRACE_MISMATCH] = "Trace doesn't match instruction",
		[TRACE_OVERFLOW] = "Overflow packet",
		[TRACE_LOST] = "Lost trace data",
		[TRACE_ENDLESS_LOOP] = "Never-ending loop",
	};
	const uint32_t fields[] = { ERROR_OF_DECODING,	gap->code,	    (uint32_t)gap->cpu,
				    (uint32_t)gap->pid, (uint32_t)gap->tid, ERROR_WITH_TIME };
	size_t start = record_begin(out, RECORD_AUXTRACE_ERROR, 0);

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		buffer_add_u32(out, fields[i]);
	buffer_add_u64(out, gap->ip);
	buffer_add_u64(out, gap->time);
	buffer_add_padded(out, messages[gap->code], ERROR_MESSAGE_SIZE);
	record_end(out, start);
}
