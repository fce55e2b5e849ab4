#include "recording_builder.h"

#include "testing.h"

#include <zstd.h>

enum { DATA_SIZE_OFFSET = 48, SECTION_SIZE = 16, ATTR_SIZE = 112 };

struct form form_numbered(unsigned number)
{
	static const uint32_t packings[] = { 0, RECORD_COMPRESSED, RECORD_COMPRESSED2 };

	return (struct form){ number & 1, number & 2, packings[number / 4], .chunk_size = 61 };
}

size_t build_record_start(struct encoder *records, uint32_t type, uint16_t misc)
{
	size_t start = encode(records, type, 4);

	encode(records, misc, 2);
	encode(records, 0, 2);
	return start;
}

void build_record_end(struct encoder *records, size_t start)
{
	assert_in_range(records->bytes.count - start, 8, UINT16_MAX);
	encode_at(records, start + 6, records->bytes.count - start, 2);
}

static void encode_thread_and_time(struct encoder *records, uint64_t time)
{
	encode(records, BUILT_PID, 4);
	encode(records, BUILT_TID, 4);
	encode(records, time, 8);
}

void build_sample(struct encoder *records, unsigned event, uint64_t time, uint64_t ip)
{
	size_t start = build_record_start(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	encode(records, FIRST_EVENT_ID + event, 8);
	encode(records, ip, 8);
	encode_thread_and_time(records, time);
	build_record_end(records, start);
}

void build_comm(struct encoder *records, unsigned event, uint64_t time, const char *name)
{
	size_t start = build_record_start(records, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);

	encode(records, BUILT_PID, 4);
	encode(records, BUILT_TID, 4);
	buffer_add_padded(&records->bytes, name, 8);
	encode_thread_and_time(records, time);
	encode(records, FIRST_EVENT_ID + event, 8);
	build_record_end(records, start);
}

void build_round_end(struct encoder *records)
{
	build_record_end(records, build_record_start(records, RECORD_FINISHED_ROUND, 0));
}

/* Big-endian compilers fill a bit field from its top. */
static uint64_t flag_bits(const struct encoder *out, uint64_t value, unsigned first, unsigned width)
{
	return value << (out->big_endian ? 64 - first - width : first);
}

static void encode_attr(struct encoder *out, const struct perf_event_attr *attr)
{
	encode(out, attr->type, 4);
	encode(out, ATTR_SIZE, 4);
	encode(out, attr->config, 8);
	encode(out, attr->sample_period, 8);
	encode(out, attr->sample_type, 8);
	encode(out, attr->read_format, 8);
	encode(out,
	       flag_bits(out, attr->disabled, 0, 1) | flag_bits(out, attr->exclude_kernel, 5, 1) |
		       flag_bits(out, attr->freq, 10, 1) | flag_bits(out, attr->precise_ip, 15, 2) |
		       flag_bits(out, attr->sample_id_all, 18, 1) |
		       flag_bits(out, attr->use_clockid, 25, 1),
	       8);
	encode(out, attr->wakeup_events, 4);
	encode(out, attr->bp_type, 4);
	encode(out, attr->config1, 8);
	encode(out, attr->config2, 8);
	encode(out, attr->branch_sample_type, 8);
	encode(out, attr->sample_regs_user, 8);
	encode(out, attr->sample_stack_user, 4);
	encode(out, (uint32_t)attr->clockid, 4);
	encode(out, attr->sample_regs_intr, 8);
	encode(out, attr->aux_watermark, 4);
	encode(out, attr->sample_max_stack, 2);
	encode(out, 0, 2);
}

static void encode_hostname(struct encoder *out)
{
	encode(out, sizeof BUILT_HOSTNAME, 4);
	buffer_add(&out->bytes, BUILT_HOSTNAME, sizeof BUILT_HOSTNAME);
}

static void mark_boundary(struct built_recording *built, size_t records_before)
{
	array_push(&built->boundaries,
		   (struct boundary){ built->stored.bytes.count, records_before });
}

static void store_plain(struct built_recording *built, const struct encoder *records)
{
	for (size_t at = 0; at < records->bytes.count;) {
		struct cursor size_field = cursor_slice(encoder_cursor(records), at + 6, 2);
		size_t size = cursor_u16(&size_field);

		buffer_add(&built->stored.bytes, records->bytes.items + at, size);
		at += size;
		mark_boundary(built, at);
	}
}

static void store_compressed(struct built_recording *built, struct form form,
			     const struct encoder *records)
{
	static uint8_t payload[UINT16_MAX];
	struct encoder *out = &built->stored;
	ZSTD_CStream *stream = ZSTD_createCStream();
	ZSTD_inBuffer in = { .src = records->bytes.items };

	while (in.size < records->bytes.count) {
		ZSTD_outBuffer packed = { payload, sizeof payload, 0 };
		size_t start = build_record_start(out, form.packing, 0);

		in.size = size_min(in.size + form.chunk_size, records->bytes.count);
		assert_int_equal(ZSTD_compressStream2(stream, &packed, &in, ZSTD_e_flush), 0);
		if (form.packing == RECORD_COMPRESSED2)
			encode(out, packed.pos, 8);
		buffer_add(&out->bytes, payload, packed.pos);
		if (form.packing == RECORD_COMPRESSED2)
			buffer_fill(&out->bytes, 0, -packed.pos % 8);
		build_record_end(out, start);
		mark_boundary(built, in.size);
	}
	ZSTD_freeCStream(stream);
}

static void start_pipe(struct built_recording *built, const struct perf_event_attr *attrs,
		       size_t count)
{
	struct encoder *out = &built->stored;
	size_t start;

	encode(out, PIPE_HEADER_SIZE, 8);
	mark_boundary(built, 0);
	for (size_t i = 0; i < count; i++) {
		start = build_record_start(out, RECORD_ATTR, 0);
		encode_attr(out, &attrs[i]);
		encode(out, FIRST_EVENT_ID + i, 8);
		build_record_end(out, start);
		mark_boundary(built, 0);
	}
	start = build_record_start(out, RECORD_FEATURE, 0);
	encode(out, FEATURE_HOSTNAME, 8);
	encode_hostname(out);
	build_record_end(out, start);
	mark_boundary(built, 0);
}

/* header | each event's id | each event's attributes */
static void start_file(struct built_recording *built, const struct perf_event_attr *attrs,
		       size_t count)
{
	struct encoder *out = &built->stored;
	size_t table = FILE_HEADER_SIZE + count * 8,
	       table_size = count * (ATTR_SIZE + SECTION_SIZE);

	encode(out, FILE_HEADER_SIZE, 8);
	encode(out, ATTR_SIZE + SECTION_SIZE, 8);
	encode(out, table, 8);
	encode(out, table_size, 8);
	encode(out, table + table_size, 8);
	buffer_fill(&out->bytes, 0, 8 + SECTION_SIZE);
	encode(out, 1 << FEATURE_HOSTNAME, 8);
	buffer_fill(&out->bytes, 0, FILE_HEADER_SIZE - out->bytes.count);
	for (size_t i = 0; i < count; i++)
		encode(out, FIRST_EVENT_ID + i, 8);
	for (size_t i = 0; i < count; i++) {
		encode_attr(out, &attrs[i]);
		encode(out, FILE_HEADER_SIZE + i * 8, 8);
		encode(out, 8, 8);
	}
	mark_boundary(built, 0);
}

static void finish_file(struct built_recording *built)
{
	struct encoder *out = &built->stored;

	encode_at(out, DATA_SIZE_OFFSET, out->bytes.count - built->boundaries.items[0].offset, 8);
	encode(out, out->bytes.count + SECTION_SIZE, 8);
	encode(out, 4 + sizeof BUILT_HOSTNAME, 8);
	encode_hostname(out);
}

struct built_recording build_recording(struct form form, const struct perf_event_attr *attrs,
				       size_t attr_count, const struct encoder *records)
{
	struct built_recording built = { .stored.big_endian = form.big_endian };

	encode(&built.stored, FILE_MAGIC, 8);
	if (form.pipe)
		start_pipe(&built, attrs, attr_count);
	else
		start_file(&built, attrs, attr_count);
	if (form.packing)
		store_compressed(&built, form, records);
	else
		store_plain(&built, records);
	if (!form.pipe)
		finish_file(&built);
	return built;
}

void built_recording_free(struct built_recording *built)
{
	array_free(&built->stored.bytes);
	array_free(&built->boundaries);
}
