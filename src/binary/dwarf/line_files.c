#include "binary/dwarf/line_files.h"

#include <dwarf.h>

struct value {
	const char *text;
	uint64_t number;
};

static struct value text_at(struct cursor section, uint64_t offset)
{
	cursor_take(&section, offset);

	const char *text = cursor_string(&section);

	return (struct value){ .text = section.overrun ? NULL : text };
}

static struct value read_value(struct cursor *bytes, uint64_t form, uint8_t offset_size,
			       const struct line_strings *strings)
{
	switch (form) {
	case DW_FORM_string:
		return (struct value){ .text = cursor_string(bytes) };
	case DW_FORM_line_strp:
		return text_at(strings->own, cursor_word(bytes, offset_size));
	case DW_FORM_strp:
		return text_at(strings->common, cursor_word(bytes, offset_size));
	case DW_FORM_udata:
		return (struct value){ .number = cursor_uleb(bytes) };
	case DW_FORM_data1:
		return (struct value){ .number = cursor_u8(bytes) };
	case DW_FORM_data2:
		return (struct value){ .number = cursor_u16(bytes) };
	case DW_FORM_data4:
	case DW_FORM_data8:
		return (struct value){ .number =
					       cursor_word(bytes, form == DW_FORM_data8 ? 8 : 4) };
	case DW_FORM_data16:
	case DW_FORM_block:
		cursor_take(bytes, form == DW_FORM_block ? cursor_uleb(bytes) : 16);
		return (struct value){ 0 };
	default:
		cursor_fail(bytes);
		return (struct value){ 0 };
	}
}

/* From DWARF 5 on, a list starts by saying which fields its entries have, and in which forms. */
static void read_described(struct line_file_list *list, struct cursor *bytes, uint8_t offset_size,
			   const struct line_strings *strings)
{
	uint8_t field_count = cursor_u8(bytes);
	const struct cursor fields = *bytes;

	for (unsigned i = 0; i < 2U * field_count; i++)
		cursor_uleb(bytes);
	for (uint64_t count = cursor_uleb(bytes); count && field_count; count--) {
		struct line_file entry = { 0 };
		struct cursor field = fields;

		for (unsigned i = 0; i < field_count; i++) {
			uint64_t meaning = cursor_uleb(&field);
			struct value value =
				read_value(bytes, cursor_uleb(&field), offset_size, strings);

			if (meaning == DW_LNCT_path)
				entry.name = value.text;
			else if (meaning == DW_LNCT_directory_index)
				entry.folder = value.number;
		}
		if (bytes->overrun)
			return;
		array_push(list, entry);
	}
}

/* Before that, both lists count from 1 and end with an empty name. */
static void read_plain(struct line_files *list, struct cursor *bytes, const char *unit_folder)
{
	array_push(&list->folders, (struct line_file){ .name = unit_folder });
	for (const char *name; *(name = cursor_string(bytes));)
		array_push(&list->folders, (struct line_file){ .name = name });
	array_push(&list->files, (struct line_file){ 0 });
	for (const char *name; *(name = cursor_string(bytes));) {
		array_push(&list->files,
			   (struct line_file){ .name = name, .folder = cursor_uleb(bytes) });
		cursor_uleb(bytes); /* its time */
		cursor_uleb(bytes); /* its size */
	}
}

void line_files_read(struct line_files *list, const struct file_lists *stored,
		     const struct line_strings *strings, const char *unit_folder)
{
	struct cursor bytes = stored->bytes;

	if (stored->version < 5) {
		read_plain(list, &bytes, unit_folder);
		return;
	}
	read_described(&list->folders, &bytes, stored->offset_size, strings);
	read_described(&list->files, &bytes, stored->offset_size, strings);
}

static const char *within(struct line_files *list, uint64_t folder, const char *path)
{
	const char *start = folder < list->folders.count ? list->folders.items[folder].name : NULL;

	if (*path == '/' || !start || !*start)
		return path;
	return arena_format(&list->arena, "%s/%s", start, path);
}

const char *line_files_path(struct line_files *list, uint64_t index)
{
	struct line_file *file = index < list->files.count ? &list->files.items[index] : NULL;

	if (!file || !file->name)
		return NULL;
	if (!file->path) {
		file->path = within(list, file->folder, file->name);
		if (file->folder) /* the others are relative to the first */
			file->path = within(list, 0, file->path);
	}
	return file->path;
}

void line_files_free(struct line_files *list)
{
	array_free(&list->folders);
	array_free(&list->files);
	arena_free(&list->arena);
}
