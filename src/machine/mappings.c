#include "machine/mappings.h"

static size_t first_ending_after(const struct mappings *mappings, uint64_t address)
{
	size_t low = 0, high = mappings->sorted.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (mappings->sorted.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool mappings_add(struct mappings *mappings, struct mapping mapping)
{
	size_t count = mappings->sorted.count;
	size_t first = first_ending_after(mappings, mapping.start), after = first;
	struct mapping *items = array_reserve(&mappings->sorted, count + 2);
	struct mapping pieces[3];
	size_t piece_count = 0;

	while (after < count && items[after].start < mapping.end)
		after++;
	if (mapping.start >= mapping.end || (after == first && !mapping.binary))
		return false;
	if (after > first && items[first].start < mapping.start) {
		pieces[piece_count] = items[first];
		pieces[piece_count++].end = mapping.start;
	}
	if (mapping.binary)
		pieces[piece_count++] = mapping;
	if (after > first && items[after - 1].end > mapping.end) {
		pieces[piece_count] = items[after - 1];
		pieces[piece_count++].start = mapping.end;
	}
	memmove(items + first + piece_count, items + after, (count - after) * sizeof *items);
	memcpy(items + first, pieces, piece_count * sizeof *items);
	mappings->sorted.count = count - (after - first) + piece_count;
	return true;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	size_t at = first_ending_after(mappings, address);

	if (at == mappings->sorted.count || mappings->sorted.items[at].start > address)
		return NULL;
	return &mappings->sorted.items[at];
}

void mappings_copy(struct mappings *to, const struct mappings *from)
{
	to->sorted.count = 0;
	array_for_each (mapping, &from->sorted)
		array_push(&to->sorted, *mapping);
	to->version = from->version;
}
