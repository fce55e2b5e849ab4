#include "unwind/tables/cfi_table.h"

#include <dwarf.h>

enum { PAIR_SIZE = 8, MOST_EMPTY_IN_A_ROW = 256 };

struct header {
	uint64_t frames_address;
	struct cursor sorted;
};

static struct header read_header(const struct cfi_section *section)
{
	struct cursor cursor = section->bytes;
	struct header header = { 0 };

	if (cursor_u8(&cursor) != 1)
		return header;

	uint8_t address_encoding = cursor_u8(&cursor);
	uint8_t count_encoding = cursor_u8(&cursor);
	uint8_t pair_encoding = cursor_u8(&cursor);

	header.frames_address = cfi_read_pointer(section, &cursor, address_encoding);
	/* The only encoding that linkers use. */
	if (pair_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		header.sorted = cursor_split(
			&cursor, cfi_read_pointer(section, &cursor, count_encoding), PAIR_SIZE);
	return header;
}

uint64_t cfi_header_frames_address(const struct cfi_section *header)
{
	return read_header(header).frames_address;
}

static void build_index(struct cfi_table *table)
{
	uint64_t offset = 0;

	do {
		struct fde fde;

		/* Linkers move the entries of functions that they drop to address 0. */
		if (cfi_read_fde(&table->frames, offset, &fde) && fde.start)
			range_index_add(&table->index, fde.start, fde.end, (uint32_t)offset);
		offset = cfi_next_entry(&table->frames, offset);
	} while (offset && offset <= UINT32_MAX);
	range_index_finish(&table->index);
}

void cfi_table_init(struct cfi_table *table, const struct cfi_section *frames,
		    const struct cfi_section *header)
{
	*table = (struct cfi_table){ .frames = *frames };
	if (header) {
		table->sorted = read_header(header).sorted;
		table->header_address = header->address;
	}
	if (!table->sorted.left)
		build_index(table);
}

enum pair_field { FUNCTION_ADDRESS = 0, FDE_ADDRESS = 4 };

static uint64_t pair_field(const struct cfi_table *table, size_t pair, enum pair_field field)
{
	uint32_t stored =
		load_u32(table->sorted.at + pair * PAIR_SIZE + field, table->sorted.swapped);

	return table->header_address + (uint64_t)(int32_t)stored;
}

static size_t pairs_starting_by(const struct cfi_table *table, uint64_t address)
{
	size_t low = 0, high = table->sorted.left / PAIR_SIZE;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (pair_field(table, middle, FUNCTION_ADDRESS) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Of the functions that share a start, lld lists only the first, even if that is empty. */
static bool read_past_empty(const struct cfi_section *frames, uint64_t offset, struct fde *fde)
{
	if (!cfi_read_fde(frames, offset, fde))
		return false;

	struct fde next;

	for (int i = 0; i < MOST_EMPTY_IN_A_ROW && fde->start == fde->end; i++) {
		offset = cfi_next_entry(frames, offset);
		if (!offset || !cfi_read_fde(frames, offset, &next) || next.start != fde->start)
			break;
		*fde = next;
	}
	return true;
}

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct fde *fde)
{
	if (!table->sorted.left) {
		const struct range *range = range_index_find(&table->index, address);

		return range && cfi_read_fde(&table->frames, range->value, fde);
	}
	/* An empty function shares its start with the next, and may be sorted after it. */
	for (size_t pair = pairs_starting_by(table, address); pair--;) {
		uint64_t offset = pair_field(table, pair, FDE_ADDRESS) - table->frames.address;

		if (!read_past_empty(&table->frames, offset, fde))
			return false;
		if (fde->start != fde->end)
			return fde->start <= address && address < fde->end;
	}
	return false;
}

uint64_t cfi_table_next_start(const struct cfi_table *table, uint64_t address)
{
	if (!table->sorted.left) {
		const struct range *range = range_index_after(&table->index, address);

		return range ? range->start : UINT64_MAX;
	}

	size_t pair = pairs_starting_by(table, address);

	return pair < table->sorted.left / PAIR_SIZE ? pair_field(table, pair, FUNCTION_ADDRESS)
						     : UINT64_MAX;
}

void cfi_table_free(struct cfi_table *table)
{
	range_index_free(&table->index);
}
