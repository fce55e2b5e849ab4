#include "library/handles.h"

#include "perfdata/tracing_data.h"

size_t plumb_sample_event(const struct plumb_sample *sample)
{
	return sample->resolved.sample.event->index;
}

uint64_t plumb_sample_time(const struct plumb_sample *sample)
{
	return sample->resolved.sample.time;
}

uint64_t plumb_sample_period(const struct plumb_sample *sample)
{
	return sample->resolved.sample.period;
}

uint64_t plumb_sample_ip(const struct plumb_sample *sample)
{
	return sample->resolved.sample.ip;
}

uint64_t plumb_sample_data_address(const struct plumb_sample *sample)
{
	return sample->resolved.sample.address;
}

int32_t plumb_sample_pid(const struct plumb_sample *sample)
{
	return sample->resolved.sample.pid;
}

int32_t plumb_sample_tid(const struct plumb_sample *sample)
{
	return sample->resolved.sample.tid;
}

int32_t plumb_sample_cpu(const struct plumb_sample *sample)
{
	return sample->resolved.sample.cpu;
}

const char *plumb_sample_comm(const struct plumb_sample *sample)
{
	return sample->resolved.thread->comm;
}

const void *plumb_sample_record(const struct plumb_sample *sample, size_t *size, bool *is_swapped)
{
	const struct cursor *body = &sample->resolved.sample.before_chain;
	const uint8_t *start = body->at - RECORD_HEADER_SIZE;

	*size = record_stated_size(start, body->swapped);
	*is_swapped = body->swapped;
	return start;
}

static const struct tracepoint *format_of(const struct plumb_sample *sample)
{
	return tracing_data_format_of(sample->recording->session->recording,
				      sample->resolved.sample.event);
}

const char *plumb_sample_field_name(const struct plumb_sample *sample, size_t index)
{
	const struct tracepoint *format = format_of(sample);

	return format && index < format->field_count ? format->fields[index].name : NULL;
}

bool plumb_sample_field_number(const struct plumb_sample *sample, const char *name, size_t item,
			       int64_t *value)
{
	const struct tracepoint_field *field = tracepoint_find_field(format_of(sample), name);
	struct cursor raw = sample->resolved.sample.raw;

	if (field && field->is_signed)
		return tracepoint_field_signed(field, raw, item, value);
	return tracepoint_field_unsigned(field, raw, item, (uint64_t *)value);
}

const char *plumb_sample_field_text(const struct plumb_sample *sample, const char *name)
{
	const struct tracepoint_field *field = tracepoint_find_field(format_of(sample), name);

	return field && field->is_text ? tracepoint_field_text(field, sample->resolved.sample.raw,
							       &sample->recording->texts)
				       : NULL;
}
