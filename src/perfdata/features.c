#include "perfdata/features.h"

#include "base/text.h"
#include "perfdata/attr.h"
#include "perfdata/code_names.h"
#include "perfdata/record.h"
#include "perfdata/simpleperf.h"
#include "perfdata/tracing_data.h"

#include <limits.h>

#define NAMELESS_GROUP "{anon_group}"

enum { STRING_ALIGNMENT = 8 };

/* Where a recording keeps a feature that is a single string. 0 for other features. */
static size_t string_feature_offset(uint64_t feature)
{
	static const size_t offsets[] = {
		[FEATURE_HOSTNAME] = offsetof(struct recording, hostname),
		[FEATURE_OS_RELEASE] = offsetof(struct recording, os_release),
		[FEATURE_VERSION] = offsetof(struct recording, version),
		[FEATURE_ARCH] = offsetof(struct recording, arch),
		[FEATURE_CPU_DESCRIPTION] = offsetof(struct recording, cpu_description),
		[FEATURE_CPU_ID] = offsetof(struct recording, cpu_id),
	};

	return feature < COUNT_OF(offsets) ? offsets[feature] : 0;
}

const char *feature_next_string(struct cursor *section)
{
	struct cursor text = cursor_split(section, 1, cursor_u32(section));

	return cursor_string(&text);
}

static const char *decode_string(struct recording *recording, struct cursor *section)
{
	return recording_keep_text(recording, feature_next_string(section));
}

void feature_encode_string(struct buffer *out, const char *text)
{
	buffer_add_u32(out, (uint32_t)(strlen(text) / STRING_ALIGNMENT + 1) * STRING_ALIGNMENT);
	buffer_add_padded(out, text, STRING_ALIGNMENT);
}

static void keep_guest_entry(struct buffer *entries, uint16_t misc, struct cursor entry)
{
	entries->swapped = entry.swapped;

	size_t start = record_begin(entries, RECORD_BUILD_ID, misc);

	buffer_add(entries, entry.at, size_min(entry.left, RECORD_MAX_SIZE - RECORD_HEADER_SIZE));
	record_end(entries, start);
}

bool feature_decode_build_id(struct recording *recording, uint16_t misc, struct cursor entry)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct cursor whole = entry;

	cursor_u32(&entry); /* the virtual machine, or -1 for the host */

	const uint8_t *id = cursor_take(&entry, BUILD_ID_FIELD_SIZE);
	const char *path = cursor_string(&entry);

	if (!id || entry.overrun)
		return false;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
		keep_guest_entry(&recording->guest_build_ids, misc, whole);
		return true;
	}

	struct recorded_binary binary = {
		.path = arena_copy_string(&recording->arena, path),
		.build_id = build_id_from(id, misc & BUILD_ID_HAS_SIZE ? id[BUILD_ID_MAX]
								       : BUILD_ID_MAX),
		.in_kernel = mode == PERF_RECORD_MISC_KERNEL,
	};

	array_push(&recording->binaries, binary);
	return true;
}

static void decode_build_ids(struct recording *recording, struct cursor *section)
{
	while (section->left) {
		cursor_u32(section);

		uint16_t misc = cursor_u16(section);
		uint64_t size = cursor_u16(section);
		struct cursor entry = cursor_split(section, 1, size - RECORD_HEADER_SIZE);

		if (!feature_decode_build_id(recording, misc, entry))
			cursor_fail(section);
	}
}

void feature_encode_build_id(struct buffer *out, uint32_t type,
			     const struct recorded_binary *binary)
{
	unsigned mode = binary->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	if (strlen(binary->path) >= PATH_MAX)
		return;

	size_t start = record_begin(out, type, (uint16_t)(mode | BUILD_ID_HAS_SIZE));

	buffer_add_u32(out, UINT32_MAX);
	buffer_add(out, binary->build_id.bytes, BUILD_ID_MAX);
	buffer_add(out, (uint8_t[4]){ binary->build_id.size }, 4);
	buffer_add_padded(out, binary->path, STRING_ALIGNMENT);
	record_end(out, start);
}

static void encode_build_ids(const struct recording *recording, struct buffer *out)
{
	array_for_each (binary, &recording->binaries)
		feature_encode_build_id(out, 0, binary);
	buffer_add(out, recording->guest_build_ids.items, recording->guest_build_ids.count);
}

/* The events themselves are known by now. This gives their names. */
static void decode_event_names(struct recording *recording, struct cursor *section)
{
	uint32_t count = cursor_u32(section);
	uint32_t attr_size = cursor_u32(section);

	for (uint32_t i = 0; i < count && !section->overrun; i++) {
		cursor_take(section, attr_size);

		uint32_t id_count = cursor_u32(section);
		const char *name = decode_string(recording, section);
		struct cursor ids = cursor_split(section, id_count, 8);
		struct event *event = recording_find_event(recording, cursor_u64(&ids));

		if (!event && i < recording->events.count)
			event = recording->events.items[i];
		if (event && *name)
			recording_name_event(event, name);
	}
}

static void encode_events(const struct recording *recording, struct buffer *out)
{
	buffer_add_u32(out, (uint32_t)recording->events.count);
	buffer_add_u32(out, sizeof(struct perf_event_attr));
	array_for_each (entry, &recording->events) {
		const struct event *event = *entry;

		attr_encode(out, &event->attr);
		buffer_add_u32(out, (uint32_t)event->ids.count);
		feature_encode_string(out, event->name);
		buffer_add_words(out, event->ids.items, event->ids.count);
	}
}

static void decode_pmus(struct recording *recording, struct cursor *section)
{
	recording->pmus.count = 0;
	for (uint32_t left = cursor_u32(section); left && !section->overrun; left--) {
		uint32_t type = cursor_u32(section);

		array_push(&recording->pmus,
			   (struct pmu){ decode_string(recording, section), type });
	}
}

static void decode_groups(struct recording *recording, struct cursor *section)
{
	struct event **events = recording->events.items;

	for (uint32_t left = cursor_u32(section); left && !section->overrun; left--) {
		struct event_group *group = arena_allocate(&recording->arena, sizeof *group);
		const char *name = decode_string(recording, section);

		group->name = text_equals(name, NAMELESS_GROUP) ? NULL : name;
		group->first = cursor_u32(section);
		group->count = cursor_u32(section);
		for (uint64_t i = group->first; i - group->first < group->count; i++) {
			if (i >= recording->events.count || events[i]->group) {
				cursor_fail(section);
				return;
			}
			events[i]->group = group;
		}
	}
}

/* Like perf, this leaves out groups of one. */
static void encode_groups(const struct recording *recording, struct buffer *out)
{
	struct buffer groups = { .swapped = out->swapped };
	uint32_t count = 0;

	array_for_each (event, &recording->events) {
		const struct event_group *group = (*event)->group;

		if (!group || group->first != (*event)->index || group->count < 2)
			continue;
		feature_encode_string(&groups, group->name ? group->name : NAMELESS_GROUP);
		buffer_add_u32(&groups, group->first);
		buffer_add_u32(&groups, group->count);
		count++;
	}
	if (count)
		buffer_add_u32(out, count);
	buffer_add(out, groups.items, groups.count);
	array_free(&groups);
}

static void decode_capabilities(struct recording *recording, struct cursor *section)
{
	for (uint32_t left = cursor_u32(section); left && !section->overrun; left--) {
		const char *name = feature_next_string(section),
			   *value = feature_next_string(section);
		uint64_t depth;

		if (text_equals(name, "branch_counter_width") && text_to_u64(value, &depth) &&
		    depth <= 8)
			recording->branch_counter_bits = (uint32_t)depth;
		if (text_equals(name, "branches") && text_to_u64(value, &depth) && depth &&
		    (!recording->branch_depth || depth < recording->branch_depth))
			recording->branch_depth = (uint32_t)depth;
	}
}

/* A hybrid CPU has a PMU for each kind of core. */
static void decode_pmu_capabilities(struct recording *recording, struct cursor section)
{
	for (uint32_t left = cursor_u32(&section); left && !section.overrun; left--) {
		decode_capabilities(recording, &section);
		feature_next_string(&section);
	}
}

static void decode_texts(struct recording *recording, struct cursor *section,
			 struct text_list *texts)
{
	texts->count = 0;
	for (uint32_t left = cursor_u32(section); left && !section->overrun; left--)
		array_push(texts, decode_string(recording, section));
}

static void encode_texts(struct buffer *out, const struct text_list *texts)
{
	buffer_add_u32(out, (uint32_t)texts->count);
	array_for_each (text, texts)
		feature_encode_string(out, *text);
}

/* Later perfs added each CPU's numbers, and then the dies. */
static void decode_topology(struct recording *recording, struct cursor section)
{
	struct cpu_topology *topology = &recording->topology;

	decode_texts(recording, &section, &topology->sockets);
	decode_texts(recording, &section, &topology->cores);
	topology->by_cpu.count = 0;
	for (uint32_t left = recording->cpus_available; left && section.left >= 8; left--) {
		int32_t core = (int32_t)cursor_u32(&section);

		array_push(&topology->by_cpu,
			   (struct cpu_place){ core, -1, (int32_t)cursor_u32(&section) });
	}
	decode_texts(recording, &section, &topology->dies);
	array_for_each (place, &topology->by_cpu)
		if (topology->dies.count && section.left >= 4)
			place->die = (int32_t)cursor_u32(&section);
}

static void encode_topology(const struct cpu_topology *topology, struct buffer *out)
{
	if (!topology->dies.count)
		return;
	encode_texts(out, &topology->sockets);
	encode_texts(out, &topology->cores);
	array_for_each (place, &topology->by_cpu) {
		buffer_add_u32(out, (uint32_t)place->core);
		buffer_add_u32(out, (uint32_t)place->socket);
	}
	encode_texts(out, &topology->dies);
	array_for_each (place, &topology->by_cpu)
		buffer_add_u32(out, (uint32_t)place->die);
}

enum { CLOCK_REFERENCE_VERSION = 1 };

static void decode_clock_reference(struct clock_reference *reference, struct cursor section)
{
	if (cursor_u32(&section) != CLOCK_REFERENCE_VERSION)
		return;
	reference->clock = cursor_u32(&section);
	reference->time_of_day = cursor_u64(&section);
	reference->time = cursor_u64(&section);
}

static void encode_clock_reference(const struct clock_reference *reference, struct buffer *out)
{
	if (!reference->time_of_day)
		return;
	buffer_add_u32(out, CLOCK_REFERENCE_VERSION);
	buffer_add_u32(out, reference->clock);
	buffer_add_u64(out, reference->time_of_day);
	buffer_add_u64(out, reference->time);
}

static void encode_pmus(const struct recording *recording, struct buffer *out)
{
	if (recording->pmus.count)
		buffer_add_u32(out, (uint32_t)recording->pmus.count);
	array_for_each (pmu, &recording->pmus) {
		buffer_add_u32(out, pmu->type);
		feature_encode_string(out, pmu->name);
	}
}

/* Samples can be read without these, so what makes no sense in them is passed over. */
static void decode_extra(struct recording *recording, uint64_t feature, struct cursor section)
{
	if (feature == FEATURE_TRACING_DATA)
		tracing_data_decode(recording, section);
	else if (feature == FEATURE_LATE_CODE_NAMES)
		code_names_decode_feature(recording, section);
	else if (feature == FEATURE_CPU_TOPOLOGY)
		decode_topology(recording, section);
	else if (feature == FEATURE_CLOCK_REFERENCE)
		decode_clock_reference(&recording->clock_reference, section);
	else if (feature == FEATURE_CPU_CAPABILITIES)
		decode_capabilities(recording, &section);
	else if (feature == FEATURE_PMU_CAPABILITIES)
		decode_pmu_capabilities(recording, section);
	else if (feature == FEATURE_SIMPLEPERF_SYMBOLS || feature == FEATURE_SIMPLEPERF_FACTS ||
		 feature == FEATURE_SIMPLEPERF_SYMBOLS2)
		simpleperf_decode_feature(recording, feature, section);
}

bool feature_decode(struct recording *recording, uint64_t feature, struct cursor section)
{
	size_t string_offset = string_feature_offset(feature);

	recording->has_counts |= feature == FEATURE_STAT;
	recording->is_about_branches |= feature == FEATURE_BRANCHES;
	/* perf leaves a feature empty when it cannot find out what belongs there. */
	if (!section.left)
		return !section.overrun;
	if (string_offset) {
		const char *text = decode_string(recording, &section);

		memcpy((char *)recording + string_offset, &text, sizeof text);
	}
	switch (feature) {
	case FEATURE_BUILD_ID:
		decode_build_ids(recording, &section);
		break;
	case FEATURE_CPU_COUNT:
		recording->cpus_available = cursor_u32(&section);
		recording->cpus_online = cursor_u32(&section);
		break;
	case FEATURE_TOTAL_MEMORY:
		recording->memory_kb = cursor_u64(&section);
		break;
	case FEATURE_COMMAND_LINE:
		decode_texts(recording, &section, &recording->command_line);
		break;
	case FEATURE_EVENT_DESCRIPTION:
		decode_event_names(recording, &section);
		break;
	case FEATURE_PMU_MAPPINGS:
		decode_pmus(recording, &section);
		break;
	case FEATURE_GROUPS:
		decode_groups(recording, &section);
		break;
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor_u64(&section);
		recording->last_sample_time = cursor_u64(&section);
		break;
	case FEATURE_CLOCK_RESOLUTION:
		recording->clock_resolution_ns = cursor_u64(&section);
		break;
	case FEATURE_COMPRESSED:
		cursor_take(&section, 2 * sizeof(uint32_t)); /* version and method */
		recording->compression.level = cursor_u32(&section);
		recording->compression.ratio = cursor_u32(&section);
		recording->compression.largest_chunk = cursor_u32(&section);
		break;
	default:
		decode_extra(recording, feature, section);
	}
	return !section.overrun;
}

bool feature_decode_and_keep(struct recording *recording, uint64_t feature, struct cursor section)
{
	if (feature < FEATURE_BITS && !recording_stored_feature(recording, feature)) {
		struct stored_feature kept = { (uint32_t)feature, section };

		if (section.left)
			kept.bytes.at = arena_copy(&recording->arena, section.at, section.left);
		array_push(&recording->stored_features, kept);
	}
	return feature_decode(recording, feature, section);
}

static void encode_unless_zero(struct buffer *out, uint64_t value)
{
	if (value)
		buffer_add_u64(out, value);
}

static void encode_compression(const struct compression *compression, struct buffer *out)
{
	const uint32_t fields[] = { 0, COMPRESSION_ZSTD, compression->level, compression->ratio,
				    compression->largest_chunk };

	for (size_t i = 0; compression->level && i < COUNT_OF(fields); i++)
		buffer_add_u32(out, fields[i]);
}

bool feature_encode(const struct recording *recording, unsigned feature, struct buffer *out)
{
	size_t string_offset = string_feature_offset(feature);
	size_t start = out->count;
	const struct stored_feature *stored = recording_stored_feature(recording, feature);
	const char *text = NULL;

	if (stored) {
		buffer_add(out, stored->bytes.at, stored->bytes.left);
		return true;
	}
	if (string_offset)
		memcpy(&text, (const char *)recording + string_offset, sizeof text);
	if (text)
		feature_encode_string(out, text);
	switch (feature) {
	case FEATURE_TRACING_DATA:
		buffer_add(out, recording->tracing.encoded.items, recording->tracing.encoded.count);
		break;
	case FEATURE_BUILD_ID:
		encode_build_ids(recording, out);
		break;
	case FEATURE_CPU_COUNT:
		if (recording->cpus_online) {
			buffer_add_u32(out, recording->cpus_available);
			buffer_add_u32(out, recording->cpus_online);
		}
		break;
	case FEATURE_TOTAL_MEMORY:
		encode_unless_zero(out, recording->memory_kb);
		break;
	case FEATURE_COMMAND_LINE:
		encode_texts(out, &recording->command_line);
		break;
	case FEATURE_CPU_TOPOLOGY:
		encode_topology(&recording->topology, out);
		break;
	case FEATURE_PMU_MAPPINGS:
		encode_pmus(recording, out);
		break;
	case FEATURE_CLOCK_REFERENCE:
		encode_clock_reference(&recording->clock_reference, out);
		break;
	case FEATURE_EVENT_DESCRIPTION:
		encode_events(recording, out);
		break;
	case FEATURE_LATE_CODE_NAMES:
		buffer_add(out, recording->late_code_names.items, recording->late_code_names.count);
		break;
	case FEATURE_GROUPS:
		encode_groups(recording, out);
		break;
	case FEATURE_STAT:
		return recording->has_counts;
	case FEATURE_BRANCHES:
		return recording->is_about_branches; /* being there is all that it says */
	case FEATURE_SAMPLE_TIME:
		if (recording->last_sample_time) {
			buffer_add_u64(out, recording->first_sample_time);
			buffer_add_u64(out, recording->last_sample_time);
		}
		break;
	case FEATURE_CLOCK_RESOLUTION:
		encode_unless_zero(out, recording->clock_resolution_ns);
		break;
	case FEATURE_COMPRESSED:
		encode_compression(&recording->compression, out);
		break;
	default:
		break;
	}
	return out->count > start;
}
