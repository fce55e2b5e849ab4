#include "perfdata/write/writer.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/text.h"
#include "perfdata/attr.h"
#include "perfdata/compression.h"
#include "perfdata/features.h"
#include "perfdata/metadata.h"
#include "perfdata/write/recording_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct writer {
	const char *path;
	struct draft file; /* all zeroes for standard output */
	int fd;
	bool is_pipe;
	struct recording *recording;
	struct file_section attrs, data;
	uint64_t features[FEATURE_BITS / 64];
	bool has_narrow_feature_set;
	struct compressor *compressor;
	struct buffer records, packed;
	uint64_t written, unpacked_size;
	ARRAY(struct file_section) traces; /* their records, without the bytes that follow */
};

static bool write_failed(const struct writer *writer, struct error *error)
{
	return fail(error, "cannot write %s: %s",
		    text_equals(writer->path, "-") ? "to standard output" : writer->path,
		    strerror(errno));
}

static bool write_out(struct writer *writer, struct buffer *bytes, struct error *error)
{
	size_t size = bytes->count;

	bytes->count = 0;
	if (!file_write_all(writer->fd, bytes->items, size))
		return write_failed(writer, error);
	writer->written += size;
	return true;
}

static void encode_section(struct buffer *out, struct file_section section)
{
	buffer_add_u64(out, section.offset);
	buffer_add_u64(out, section.size);
}

static void encode_header(const struct writer *writer, struct buffer *out)
{
	buffer_add_u64(out, FILE_MAGIC);
	buffer_add_u64(out, FILE_HEADER_SIZE);
	buffer_add_u64(out, sizeof(struct perf_event_attr) + sizeof(struct file_section));
	encode_section(out, writer->attrs);
	encode_section(out, writer->data);
	encode_section(out, (struct file_section){ 0 });
	for (size_t i = 0; i < COUNT_OF(writer->features); i++) {
		uint64_t word = writer->features[i];

		buffer_add_u64(out,
			       writer->has_narrow_feature_set ? word << 32 | word >> 32 : word);
	}
}

static bool update_header(struct writer *writer, struct error *error)
{
	struct buffer header = { .swapped = writer->records.swapped };

	encode_header(writer, &header);

	bool updated = writer->is_pipe || pwrite(writer->fd, header.items, header.count, 0) >= 0 ||
		       write_failed(writer, error);

	array_free(&header);
	return updated;
}

static bool create_file(struct writer *writer, struct error *error)
{
	const struct draft_settings settings = { writer->path, .is_private = true,
						 .keeps_old = true,
						 .replaces_folder =
							 recording_folder_is_at(writer->path) };

	if (!draft_open(&writer->file, settings, error))
		return false;
	writer->fd = writer->file.fd;
	writer->is_pipe = lseek(writer->fd, 0, SEEK_CUR) < 0;
	return true;
}

/* header | each event's ids | each event's attributes | data... */
static void encode_file_start(struct writer *writer, struct buffer *out)
{
	const struct recording *recording = writer->recording;
	struct file_section ids = { .offset = FILE_HEADER_SIZE };

	writer->attrs.offset = ids.offset;
	array_for_each (event, &recording->events) {
		writer->attrs.offset += (*event)->ids.count * sizeof(uint64_t);
		writer->attrs.size += sizeof(struct perf_event_attr) + sizeof ids;
	}
	writer->data.offset = writer->attrs.offset + writer->attrs.size;
	encode_header(writer, out);
	array_for_each (event, &recording->events)
		buffer_add_words(out, (*event)->ids.items, (*event)->ids.count);
	array_for_each (event, &recording->events) {
		ids.offset += ids.size;
		ids.size = (*event)->ids.count * sizeof(uint64_t);
		attr_encode(out, &(*event)->attr);
		encode_section(out, ids);
	}
}

static bool write_start(struct writer *writer, struct error *error)
{
	struct buffer *out = &writer->records;

	if (writer->is_pipe && !metadata_fits_a_pipe(writer->recording))
		return fail(error,
			    "an event has more ids than a pipe can list\n  Write to a file.");
	if (writer->is_pipe) {
		buffer_add_u64(out, FILE_MAGIC);
		buffer_add_u64(out, PIPE_HEADER_SIZE);
		metadata_encode_pipe_header(writer->recording, out);
	} else {
		encode_file_start(writer, out);
	}
	metadata_encode_event_notes(writer->recording, out);
	if (!writer->is_pipe)
		metadata_encode_early_features(writer->recording, out);
	return write_out(writer, out, error) && writer_flush(writer, error);
}

struct writer *writer_open(const char *path, struct recording *recording,
			   const struct file_layout *like, struct error *error)
{
	struct writer *writer = allocate_zeroed(1, sizeof *writer);

	writer->path = path;
	writer->recording = recording;
	writer->records.swapped = writer->packed.swapped = like && like->swapped;
	writer->has_narrow_feature_set = writer->records.swapped
						 ? like->has_narrow_feature_set
						 : HOST_IS_BIG_ENDIAN && sizeof(long) == 4;
	if (recording->compression.level) {
		recording->compression.largest_chunk = COMPRESSOR_LARGEST_CHUNK;
		writer->compressor = compressor_new((int)recording->compression.level);
	}
	writer->is_pipe = text_equals(path, "-");
	writer->fd = writer->is_pipe ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
	if ((writer->is_pipe || create_file(writer, error)) && write_start(writer, error))
		return writer;
	writer_free(writer);
	return NULL;
}

bool writer_publish(struct writer *writer, struct error *error)
{
	/* A rename replaces no folder with a file, and no file with a folder. */
	if (writer->file.draft_name && access(writer->path, F_OK) == 0) {
		char *old = format_string("%s.old", writer->path);

		recording_folder_remove(old);
		if (writer->file.settings.replaces_folder)
			file_remove_in_background(AT_FDCWD, old);
		free(old);
	}
	return draft_publish(&writer->file, error);
}

bool writer_is_pipe(const struct writer *writer)
{
	return writer->is_pipe;
}

struct buffer *writer_records(struct writer *writer)
{
	return &writer->records;
}

/* Returns the records as they are to be stored. */
static struct buffer *pack(struct writer *writer)
{
	writer->unpacked_size += writer->records.count;
	if (!writer->compressor)
		return &writer->records;
	if (writer->records.count)
		compressor_pack(writer->compressor, &writer->records, &writer->packed);
	writer->records.count = 0;
	return &writer->packed;
}

bool writer_add_trace(struct writer *writer, const struct auxtrace_buffer *trace,
		      struct error *error)
{
	struct buffer *out = pack(writer);
	const size_t start = out->count;

	auxtrace_buffer_encode(out, trace);
	array_push(&writer->traces,
		   (struct file_section){ writer->written + start,
					  record_stated_size(out->items + start, out->swapped) });
	return write_out(writer, out, error);
}

static bool encode_trace_index(const struct writer *writer, struct buffer *out)
{
	if (writer->traces.count)
		buffer_add_u64(out, writer->traces.count);
	array_for_each (section, &writer->traces)
		encode_section(out, *section);
	return writer->traces.count;
}

bool writer_flush(struct writer *writer, struct error *error)
{
	if (writer->records.count) {
		struct buffer *out = pack(writer);

		record_end(out, record_begin(out, RECORD_FINISHED_ROUND, 0));
		if (!write_out(writer, out, error))
			return false;
	}
	writer->data.size = writer->written - writer->data.offset;
	return update_header(writer, error);
}

/* ...data | where each feature is | the features */
static bool write_features(struct writer *writer, struct error *error)
{
	ARRAY(struct file_section) table = { 0 };
	struct buffer features = { .swapped = writer->records.swapped };

	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		size_t start = features.count;

		if (feature == FEATURE_AUXTRACE
			    ? encode_trace_index(writer, &features)
			    : feature_encode(writer->recording, feature, &features)) {
			array_push(&table, (struct file_section){ start, features.count - start });
			writer->features[feature / 64] |= UINT64_C(1) << feature % 64;
		}
	}
	array_for_each (section, &table) {
		section->offset += writer->written + table.count * sizeof *section;
		encode_section(&writer->records, *section);
	}
	buffer_add(&writer->records, features.items, features.count);
	array_free(&table);
	array_free(&features);
	if (write_out(writer, &writer->records, error))
		return update_header(writer, error);
	/* Or a reader would take what was written of them for records. */
	if (ftruncate(writer->fd, (off_t)writer->written) != 0)
		return write_failed(writer, error);
	return false;
}

bool writer_finish(struct writer *writer, struct error *error)
{
	if (!writer_flush(writer, error))
		return false;
	if (writer->is_pipe)
		return true;

	uint64_t size = writer->data.size;

	writer->recording->compression.ratio =
		(uint32_t)((writer->unpacked_size + size / 2) / size);
	return write_features(writer, error) && writer_publish(writer, error);
}

uint64_t writer_bytes_written(const struct writer *writer)
{
	return writer->written;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	if (!writer->file.name)
		file_close(writer->fd);
	draft_close(&writer->file);
	compressor_free(writer->compressor);
	array_free(&writer->records);
	array_free(&writer->packed);
	array_free(&writer->traces);
	free(writer);
}
