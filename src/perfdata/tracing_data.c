/* magic and version | byte order, size of a long, size of a page | header_page | header_event |
 * ftrace's formats | each other system's name and formats | kallsyms | printk_formats | task names
 */
#include "perfdata/tracing_data.h"

#define MAGIC_AND_VERSION "\x17\x08\x44tracing0.6"

static const char *keep(struct recording *recording, struct cursor file)
{
	return file.left ? arena_copy_text(&recording->arena, (const char *)file.at, file.left)
			 : "";
}

static struct cursor next_file(struct cursor *data)
{
	return cursor_split(data, 1, cursor_u64(data));
}

static void decode_formats(struct recording *recording, const char *system, struct cursor *data)
{
	struct tracing *tracing = &recording->tracing;
	struct arena *arena = &recording->arena;

	for (uint32_t left = cursor_u32(data); left && !data->overrun; left--) {
		struct tracepoint parsed =
			tracepoint_parse(arena, keep(recording, next_file(data)), tracing->machine);

		if (!parsed.name || tracing->by_id.count == MOST_EVENTS)
			continue;

		uint32_t *index = map_slot(&tracing->by_id, parsed.id, 0);

		if (*index != MAP_ABSENT)
			continue;
		parsed.system =
			recording_keep_text(recording, arena_format(arena, "%.127s", system));
		parsed.index = *index = (uint32_t)tracing->formats.count;
		array_push(&tracing->formats, arena_copy(arena, &parsed, sizeof parsed));
		recording_name_events(recording, PERF_TYPE_TRACEPOINT, parsed.id,
				      arena_format(arena, "%s:%s", parsed.system, parsed.name));
	}
}

/* The size that is stated is the recorder's, which may be less than the kernel's. */
static void decode_machine(struct recording *recording, struct cursor *data)
{
	struct tracepoint_machine *machine = &recording->tracing.machine;

	machine->swapped = data->swapped = cursor_u8(data) != HOST_IS_BIG_ENDIAN;
	machine->long_size = cursor_u8(data) == 4 ? 4 : 8;
	cursor_u32(data);
	cursor_string(data);

	struct tracepoint page =
		tracepoint_parse(&recording->arena, keep(recording, next_file(data)), *machine);
	const struct tracepoint_field *a_long = tracepoint_find_field(&page, "commit");

	if (a_long)
		machine->long_size = a_long->size == 4 ? 4 : 8;
	cursor_string(data);
	next_file(data);
}

void tracing_data_decode(struct recording *recording, struct cursor data)
{
	struct tracing *tracing = &recording->tracing;

	cursor_string(&data);
	decode_machine(recording, &data);
	decode_formats(recording, "ftrace", &data);
	for (uint32_t systems = cursor_u32(&data); systems && !data.overrun; systems--)
		decode_formats(recording, cursor_string(&data), &data);
	cursor_take(&data, cursor_u32(&data));
	tracing->printk_formats = keep(recording, cursor_split(&data, 1, cursor_u32(&data)));
}

const struct tracepoint *tracing_data_format_of(const struct recording *recording,
						const struct event *event)
{
	uint32_t index = event->attr.type == PERF_TYPE_TRACEPOINT
				 ? map_get(&recording->tracing.by_id, event->attr.config, 0)
				 : MAP_ABSENT;

	return index == MAP_ABSENT ? NULL : recording->tracing.formats.items[index];
}

static void encode_file(struct buffer *out, const char *text)
{
	buffer_add_u64(out, strlen(text));
	buffer_add_text(out, text);
}

void tracing_data_encode(const struct tracing_files *files, struct buffer *out)
{
	buffer_add_padded(out, MAGIC_AND_VERSION, 1);
	buffer_add(out, (uint8_t[]){ HOST_IS_BIG_ENDIAN, sizeof(long) }, 2);
	buffer_add_u32(out, files->page_size);
	buffer_add_padded(out, "header_page", 1);
	encode_file(out, files->header_page);
	buffer_add_padded(out, "header_event", 1);
	encode_file(out, files->header_event);
	buffer_add_u32(out, 0);
	/* Readers do not mind a system that comes again, so each format gets its own. */
	buffer_add_u32(out, (uint32_t)files->formats.count);
	array_for_each (format, &files->formats) {
		buffer_add_padded(out, format->system, 1);
		buffer_add_u32(out, 1);
		encode_file(out, format->text);
	}
	buffer_add_u32(out, 0);
	buffer_add_u32(out, (uint32_t)strlen(files->printk_formats));
	buffer_add_text(out, files->printk_formats);
	encode_file(out, "");
}
