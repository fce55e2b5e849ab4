#include "binary/dwarf/split_unit.h"

#include "base/buffer.h"
#include "base/text.h"
#include "binary/dwarf/dwarf_offset.h"
#include "binary/dwarf/line_table.h"
#include "binary/elf/elf_unpack.h"

#include <dwarf.h>

/* Those before RANGES are shown to libdw. */
enum section { INFO, ABBREV, STRING_OFFSETS, STRINGS, ADDRESSES, RANGES, SECTION_COUNT };

static const struct {
	const char *shown, *split;
	uint32_t in_package; /* its number in the index, if units have their own parts of it */
} section_names[SECTION_COUNT] = {
	[INFO] = { ".debug_info", ".debug_info.dwo", DW_SECT_INFO },
	[ABBREV] = { ".debug_abbrev", ".debug_abbrev.dwo", DW_SECT_ABBREV },
	[STRING_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS },
	[STRINGS] = { ".debug_str", ".debug_str.dwo", 0 },
	[ADDRESSES] = { ".debug_addr", NULL, 0 },
	[RANGES] = { NULL, ".debug_rnglists.dwo", DW_SECT_RNGLISTS },
};

struct split_unit {
	struct cursor sections[SECTION_COUNT];
	uint64_t id;
	Dwarf_Addr base;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	struct buffer image;
	Elf *elf;
	Dwarf *dwarf;
};

/* Narrows the sections to the unit's parts of them, by the package's hash table. */
static bool find_in_package(struct split_unit *unit, struct cursor index)
{
	cursor_u32(&index); /* the version */

	uint64_t columns = cursor_u32(&index), rows = cursor_u32(&index),
		 slots = cursor_u32(&index);
	struct cursor ids = cursor_split(&index, slots, 8),
		      row_by_slot = cursor_split(&index, slots, 4);
	struct cursor kinds = cursor_split(&index, columns, 4);
	struct cursor starts = cursor_split(&index, rows * columns, 4);
	struct cursor sizes = cursor_split(&index, rows * columns, 4);
	uint64_t slot = unit->id, row = 0;

	for (uint64_t tries = 0; !index.overrun && !row && tries < slots; tries++) {
		slot &= slots - 1;
		if (load_u64(ids.at + slot * 8, ids.swapped) == unit->id)
			row = load_u32(row_by_slot.at + slot * 4, ids.swapped);
		slot += unit->id >> 32 | 1;
	}
	if (!row || row > rows)
		return false;
	cursor_take(&starts, (row - 1) * columns * 4);
	cursor_take(&sizes, (row - 1) * columns * 4);
	while (kinds.left) {
		uint32_t kind = cursor_u32(&kinds), start = cursor_u32(&starts),
			 size = cursor_u32(&sizes);

		for (enum section i = 0; kind && i < SECTION_COUNT; i++)
			if (section_names[i].in_package == kind)
				unit->sections[i] = cursor_slice(unit->sections[i], start, size);
	}
	return true;
}

static void add_section_header(struct buffer *image, uint32_t name, uint32_t type, uint64_t offset,
			       uint64_t size)
{
	buffer_add_u32(image, name);
	buffer_add_u32(image, type);
	buffer_add_words(image, (uint64_t[]){ 0, 0, offset, size, 0, 1, 0 }, 7);
}

/* An ELF header, the sections' names and their headers. Each section has one byte for now. */
static void make_image(struct buffer *image, bool is_big_endian)
{
	const uint8_t identity[] = { ELFMAG0,	 ELFMAG1,
				     ELFMAG2,	 ELFMAG3,
				     ELFCLASS64, is_big_endian ? ELFDATA2MSB : ELFDATA2LSB,
				     EV_CURRENT };
	uint32_t names[RANGES];

	*image = (struct buffer){ .swapped = is_big_endian != HOST_IS_BIG_ENDIAN };
	buffer_add(image, identity, sizeof identity);
	buffer_fill(image, 0, sizeof(Elf64_Ehdr) - sizeof identity + 1);
	for (enum section i = 0; i < RANGES; i++) {
		names[i] = (uint32_t)(image->count - sizeof(Elf64_Ehdr));
		buffer_add_padded(image, section_names[i].shown, 1);
	}
	buffer_fill(image, 0, -image->count % sizeof(uint64_t));

	size_t headers = image->count;

	buffer_set_u64(image, offsetof(Elf64_Ehdr, e_shoff), headers);
	buffer_set_u16(image, offsetof(Elf64_Ehdr, e_shentsize), sizeof(Elf64_Shdr));
	buffer_set_u16(image, offsetof(Elf64_Ehdr, e_shnum), RANGES + 2);
	buffer_set_u16(image, offsetof(Elf64_Ehdr, e_shstrndx), RANGES + 1);
	add_section_header(image, 0, SHT_NULL, 0, 0);
	for (enum section i = 0; i < RANGES; i++)
		add_section_header(image, names[i], SHT_PROGBITS, 0, 1);
	add_section_header(image, 0, SHT_STRTAB, sizeof(Elf64_Ehdr), headers - sizeof(Elf64_Ehdr));
}

static void hide_from_libdw(struct split_unit *unit)
{
	dwarf_end(unit->dwarf);
	elf_end(unit->elf);
	array_free(&unit->image);
	unit->dwarf = NULL;
	unit->elf = NULL;
}

static bool show_to_libdw(struct split_unit *unit, const struct elf_file *file, Dwarf_Die *top)
{
	uint64_t id;

	hide_from_libdw(unit);
	make_image(&unit->image, file->header.e_ident[EI_DATA] == ELFDATA2MSB);
	unit->elf = elf_memory((char *)unit->image.items, unit->image.count);
	for (enum section i = 0; i < RANGES; i++)
		if (!elf_show_bytes(elf_getscn(unit->elf, i + (size_t)1), unit->sections[i]))
			return false;
	unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
	for (Dwarf_CU *at = NULL;
	     unit->dwarf && !dwarf_get_units(unit->dwarf, at, &at, NULL, NULL, top, NULL);)
		if (!dwarf_cu_info(at, NULL, NULL, NULL, NULL, &id, NULL, NULL) && id == unit->id)
			return true;
	return false;
}

static struct cursor from_base(const struct elf_file *linked, const char *name, Dwarf_Die *skeleton,
			       unsigned attribute)
{
	struct cursor section = elf_unpack_named(linked, name);
	Dwarf_Word base = 0;

	dwarf_offset_read(skeleton, attribute, &base);
	cursor_take(&section, base);
	return section;
}

/* GCC gives each type that it splits off a section of the same name as the unit's. */
static bool find_in_own_file(struct split_unit *unit, const struct elf_file *file, Dwarf_Die *top)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (!text_equals(section.name, section_names[INFO].split))
			continue;
		unit->sections[INFO] = elf_file_section_bytes(file, &section);
		if (show_to_libdw(unit, file, top))
			return true;
	}
	return false;
}

struct split_unit *split_unit_open(const struct elf_file *file, const struct elf_file *linked,
				   Dwarf_Die *skeleton, Dwarf_Die *top)
{
	struct split_unit *unit = allocate_zeroed(1, sizeof *unit);
	struct cursor index = elf_unpack_named(file, ".debug_cu_index");

	dwarf_cu_info(skeleton->cu, &unit->version, NULL, NULL, NULL, &unit->id,
		      &unit->address_size, &unit->offset_size);
	dwarf_lowpc(skeleton, &unit->base);
	for (enum section i = 0; i < SECTION_COUNT; i++)
		if (section_names[i].split)
			unit->sections[i] = elf_unpack_named(file, section_names[i].split);

	bool is_there = !index.left || find_in_package(unit, index);

	unit->sections[ADDRESSES] =
		from_base(linked, ".debug_addr", skeleton,
			  unit->version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	if (unit->version < 5)
		unit->sections[RANGES] =
			from_base(linked, ".debug_ranges", skeleton, DW_AT_GNU_ranges_base);
	if (is_there && (index.left ? show_to_libdw : find_in_own_file)(unit, file, top))
		return unit;
	split_unit_close(unit);
	return NULL;
}

struct range_reader {
	const struct split_unit *unit;
	struct cursor list;
	uint64_t base, start, end;
};

static uint64_t next_address(struct range_reader *reader)
{
	return cursor_word(&reader->list, reader->unit->address_size);
}

static uint64_t next_listed_address(struct range_reader *reader)
{
	size_t size = reader->unit->address_size;
	struct cursor word = cursor_slice(reader->unit->sections[ADDRESSES],
					  cursor_uleb(&reader->list) * size, size);

	return cursor_word(&word, size);
}

static void set_relative(struct range_reader *reader, uint64_t start, uint64_t end)
{
	reader->start = reader->base + start;
	reader->end = reader->base + end;
}

/* These two fail at the end of the list, and leave the range empty for an entry that has none. */
static bool read_pair(struct range_reader *reader)
{
	uint64_t start = next_address(reader), end = next_address(reader);

	if (start == (reader->unit->address_size == 4 ? UINT32_MAX : UINT64_MAX))
		reader->base = end;
	else
		set_relative(reader, start, end);
	return start || end;
}

static bool read_entry(struct range_reader *reader)
{
	uint8_t kind = cursor_u8(&reader->list);
	bool is_listed = kind <= DW_RLE_startx_length;

	switch (kind) {
	case DW_RLE_base_addressx:
	case DW_RLE_base_address:
		reader->base = (is_listed ? next_listed_address : next_address)(reader);
		return true;
	case DW_RLE_startx_endx:
	case DW_RLE_start_end:
		reader->start = (is_listed ? next_listed_address : next_address)(reader);
		reader->end = (is_listed ? next_listed_address : next_address)(reader);
		return true;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		reader->start = (is_listed ? next_listed_address : next_address)(reader);
		reader->end = reader->start + cursor_uleb(&reader->list);
		return true;
	case DW_RLE_offset_pair:
		reader->start = cursor_uleb(&reader->list);
		set_relative(reader, reader->start, cursor_uleb(&reader->list));
		return true;
	default:
		return false;
	}
}

static struct cursor find_list(const struct split_unit *unit, Dwarf_Die *die)
{
	struct cursor lists = unit->sections[RANGES];
	Dwarf_Word offset = UINT64_MAX;

	if (dwarf_offset_read(die, DW_AT_ranges, &offset) == DW_FORM_rnglistx) {
		/* It numbers the offsets that follow the header, and those count from there. */
		cursor_take(&lists, unit->offset_size == 8 ? 20 : 12);

		struct cursor word =
			cursor_slice(lists, offset * unit->offset_size, unit->offset_size);

		offset = word.overrun ? UINT64_MAX : cursor_word(&word, unit->offset_size);
	}
	cursor_take(&lists, offset);
	return lists;
}

void split_unit_add_ranges(const struct split_unit *unit, Dwarf_Die *die, struct range_index *index,
			   uint32_t value)
{
	struct range_reader reader = { unit, find_list(unit, die), .base = unit->base };

	while ((unit->version < 5 ? read_pair : read_entry)(&reader) && !reader.list.overrun) {
		if (reader.start < reader.end && !code_was_dropped(reader.start))
			range_index_add(index, reader.start, reader.end, value);
		reader.start = reader.end = 0;
	}
}

void split_unit_close(struct split_unit *unit)
{
	if (unit)
		hide_from_libdw(unit);
	free(unit);
}
