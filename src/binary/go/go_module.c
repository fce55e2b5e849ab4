#include "binary/go/go_module.h"

#include "base/buffer.h"

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

/* Its words. A slice takes three: its address, its length and its capacity. */
enum {
	HEADER = 0,
	NAMES = 1,
	FILE_NUMBERS = 4,
	FILES = 7,
	VALUES = 10,
	FUNCTIONS = 13,
	FUNCTION_INDEX = 16,
	TEXT = 22,
	FIRST_MOVING_WORD = 38, /* versions differ from here on */
	WORD_COUNT = 56,
};

enum { LARGEST_HEADER = 128, MOST_TEXT_SECTIONS = 1024 };

struct finder {
	const struct elf_file *file;
	const struct segments *segments;
	uint64_t words[WORD_COUNT];
};

static struct cursor slice_at(const struct finder *finder, size_t word, uint64_t item_size)
{
	return segments_bytes(finder->segments, finder->file, finder->words[word],
			      finder->words[word + 1] * item_size);
}

/* It stands before the slice of text sections. From 1.26 it lies within the table, and the address
 * of the table's end comes between. */
static uint64_t find_function_data(const uint64_t *words)
{
	for (size_t i = FIRST_MOVING_WORD + 1; i + 2 < WORD_COUNT; i++) {
		if (!words[i + 1] || words[i + 1] != words[i + 2] ||
		    words[i + 1] > MOST_TEXT_SECTIONS)
			continue;
		return words[i - 2] > words[FUNCTIONS] && words[i - 2] < words[i - 1]
			       ? words[i - 2]
			       : words[i - 1];
	}
	return 0;
}

static bool take_module(struct finder *finder, struct cursor at, struct go_module *module)
{
	uint8_t word_size = elf_file_word_size(finder->file);
	const uint64_t *words = finder->words;

	for (size_t i = 0; i < WORD_COUNT; i++)
		finder->words[i] = cursor_word(&at, word_size);
	if (words[NAMES + 1] != words[NAMES + 2] || words[FUNCTION_INDEX] != words[FUNCTIONS] ||
	    !words[FUNCTION_INDEX + 1])
		return false;

	struct cursor header = segments_bytes(finder->segments, finder->file, words[HEADER], 8);
	uint32_t magic = cursor_u32(&header);

	cursor_u16(&header);
	module->quantum = cursor_u8(&header);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u8(&header) != word_size)
		return false;
	module->has_start_lines = magic == MAGIC_1_20;
	module->text = words[TEXT];
	module->function_data = find_function_data(words);
	module->names = slice_at(finder, NAMES, 1);
	module->file_numbers = slice_at(finder, FILE_NUMBERS, sizeof(uint32_t));
	module->files = slice_at(finder, FILES, 1);
	module->values = slice_at(finder, VALUES, 1);
	module->functions = slice_at(finder, FUNCTIONS, 1);
	/* The index has one more entry, for the end of the last function. */
	module->function_count = (size_t)(words[FUNCTION_INDEX + 1] - 1);
	return words[FUNCTION_INDEX + 1] <= module->functions.left / (2 * sizeof(uint32_t));
}

/* lld leaves the pointers in a position-independent file as zeroes. */
static void relocate(const struct elf_file *file, uint64_t address, struct buffer *data)
{
	struct elf_section section;
	GElf_Rela entry;

	if (elf_file_word_size(file) != sizeof(uint64_t) ||
	    !elf_file_find_section(file, ".rela.dyn", &section))
		return;

	Elf_Data *entries = elf_getdata(section.handle, NULL);

	for (int i = 0; gelf_getrela(entries, i, &entry); i++)
		if (!GELF_R_SYM(entry.r_info) && entry.r_offset - address < data->count &&
		    data->count - (entry.r_offset - address) >= sizeof(uint64_t))
			buffer_set_u64(data, (size_t)(entry.r_offset - address),
				       (uint64_t)entry.r_addend);
}

bool go_module_read(const struct elf_file *file, const struct segments *segments,
		    struct go_module *module)
{
	struct finder finder = { .file = file, .segments = segments };
	uint8_t word_size = elf_file_word_size(file);
	struct elf_section section;
	bool found = false;

	if (!elf_file_find_section(file, ".go.module", &section) &&
	    !elf_file_find_section(file, ".noptrdata", &section))
		return false;

	struct cursor stored = elf_file_section_bytes(file, &section);
	struct buffer data = { .swapped = stored.swapped };

	buffer_add(&data, stored.at, stored.left);
	relocate(file, section.header.sh_addr, &data);
	for (struct cursor at = cursor_over(data.items, data.count, data.swapped);
	     at.left && !found; cursor_take(&at, word_size)) {
		struct cursor first = at;
		uint64_t header = cursor_word(&first, word_size);

		/* The names come right after the header. */
		found = cursor_word(&first, word_size) - header - 1 < LARGEST_HEADER &&
			take_module(&finder, at, module);
	}
	array_free(&data);
	return found;
}
