#include "perfdata/read/file_header.h"

#include "perfdata/attr.h"
#include "perfdata/features.h"

#include <inttypes.h>

enum { SECTION_SIZE = sizeof(struct file_section) };

static struct file_section decode_section(struct cursor *cursor)
{
	struct file_section section = { .offset = cursor_u64(cursor) };

	section.size = cursor_u64(cursor);
	return section;
}

static struct cursor contents(struct cursor file, struct file_section section)
{
	return cursor_slice(file, section.offset, section.size);
}

static bool read_events(struct cursor file, struct file_section table, uint64_t entry_size,
			struct recording *recording, struct error *error)
{
	struct cursor entries = contents(file, table);
	uint64_t id_bytes = 0;

	if (entries.overrun)
		return fail(error, "its table of events, at offset %" PRIu64 ", lies past its end",
			    table.offset);
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || table.size % entry_size ||
	    table.size / entry_size > MOST_EVENTS)
		return fail(error, "its table of events, at offset %" PRIu64 ", has a bad size",
			    table.offset);
	while (entries.left) {
		struct perf_event_attr attr =
			attr_decode(cursor_split(&entries, 1, entry_size - SECTION_SIZE));
		struct event *event = recording_add_event(recording, &attr);
		struct file_section id_table = decode_section(&entries);
		struct cursor ids = contents(file, id_table);

		/* The sum stops tables that overlap from multiplying the work. */
		id_bytes += ids.left;
		if (ids.overrun || id_bytes > file.left)
			return fail(error,
				    "the ids of an event, at offset %" PRIu64 ", do not fit in it",
				    id_table.offset);
		while (ids.left >= sizeof(uint64_t))
			recording_add_event_id(recording, event, cursor_u64(&ids));
	}
	return true;
}

struct feature_set {
	uint64_t words[FEATURE_BITS / 64];
	size_t count;
};

static bool has_feature(const struct feature_set *set, unsigned feature)
{
	return set->words[feature / 64] >> feature % 64 & 1;
}

/* The set is an array of the writer's `long`, whose size the file does not give. That matters only
 * in big-endian files, where the feature that every writer includes tells the two sizes apart. */
static struct feature_set decode_feature_set(struct cursor *header, struct file_layout *layout)
{
	struct feature_set set = { 0 };
	bool big_endian = header->swapped != HOST_IS_BIG_ENDIAN;

	for (size_t i = 0; i < COUNT_OF(set.words); i++) {
		set.words[i] = cursor_u64(header);
		set.count += (size_t)__builtin_popcountll(set.words[i]);
	}
	layout->has_narrow_feature_set = big_endian && !has_feature(&set, FEATURE_HOSTNAME);
	for (size_t i = 0; layout->has_narrow_feature_set && i < COUNT_OF(set.words); i++)
		set.words[i] = set.words[i] << 32 | set.words[i] >> 32;
	return set;
}

static bool read_features(struct cursor file, const struct feature_set *set,
			  struct file_layout *layout, struct recording *recording,
			  struct error *error)
{
	struct cursor table = cursor_slice(file, layout->data.offset + layout->data.size,
					   set->count * SECTION_SIZE);

	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_feature(set, feature))
			continue;

		struct file_section section = decode_section(&table);
		struct cursor stored = contents(file, section);

		if (table.overrun || stored.overrun) {
			layout->state = FILE_CUT_IN_FEATURES;
			continue;
		}
		if (!feature_decode(recording, feature, stored))
			return fail(error, "feature %u, at offset %" PRIu64 ", is malformed",
				    feature, section.offset);
		array_push(&recording->stored_features, (struct stored_feature){ feature, stored });
	}
	return true;
}

/* perf leaves the size at 0 until it is done. plumb, whose first record is its mark, leaves the
 * features empty, as other writers may in a finished file. */
static bool is_unfinished(struct cursor file, struct file_section data, size_t feature_count)
{
	struct cursor first_type = cursor_slice(file, data.offset, sizeof(uint32_t));

	return !data.size || (!feature_count && cursor_u32(&first_type) == RECORD_EVENT_UPDATE);
}

static bool read_file_tables(struct input *input, struct file_layout *layout,
			     struct recording *recording, struct error *error)
{
	struct cursor file =
		cursor_over(input->mapped, (size_t)input->mapped_size, layout->swapped);
	struct cursor header = file;

	cursor_take(&header, PIPE_HEADER_SIZE);

	uint64_t attr_size = cursor_u64(&header);
	struct file_section attrs = decode_section(&header);

	layout->data = decode_section(&header);
	decode_section(&header);

	struct feature_set features = decode_feature_set(&header, layout);

	if (header.overrun)
		return fail(error, "it ends inside its header, after %zu bytes", file.left);
	layout->has_more_files = has_feature(&features, FEATURE_DIRECTORY);
	if (!read_events(file, attrs, attr_size, recording, error))
		return false;
	if (layout->data.offset > file.left || layout->data.offset < FILE_HEADER_SIZE)
		return fail(error, "its data, at offset %" PRIu64 ", lies outside it",
			    layout->data.offset);

	input->offset = layout->data.offset;
	if (is_unfinished(file, layout->data, features.count)) {
		layout->state = FILE_UNFINISHED;
		return true;
	}
	if (layout->data.size > file.left - layout->data.offset) {
		layout->state = FILE_CUT_IN_DATA;
		return true;
	}
	input->end = layout->data.offset + layout->data.size;
	return read_features(file, &features, layout, recording, error);
}

bool file_header_read(struct input *input, struct file_layout *layout, struct recording *recording,
		      struct error *error)
{
	const uint8_t *start = input_peek(input, PIPE_HEADER_SIZE);

	if (input->read_error)
		return fail(error, "%s", strerror(input->read_error));
	if (!start)
		return fail(error, input_peek(input, 1) ? "it is too short to be a perf.data file"
							: "it is empty");
	*layout = (struct file_layout){ .swapped = load_u64(start, true) == FILE_MAGIC };
	if (load_u64(start, layout->swapped) != FILE_MAGIC)
		return fail(error, "it is not a perf.data file: it does not start with PERFILE2");

	layout->is_pipe = load_u64(start + 8, layout->swapped) == PIPE_HEADER_SIZE;
	if (layout->is_pipe)
		return input_skip(input, PIPE_HEADER_SIZE);
	return input_make_seekable(input, error) &&
	       read_file_tables(input, layout, recording, error);
}
