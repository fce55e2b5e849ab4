#include "runtime/python/python_lines.h"

enum { CODE_UNIT = 2 };

/* Pairs of bytes say how far on the next line starts, and how many lines on that is. */
static int64_t line_in_3_9(struct cursor table, int64_t line, int64_t offset)
{
	for (int64_t start = 0; table.left && (start += cursor_u8(&table)) <= offset;)
		line += (int8_t)cursor_u8(&table);
	return line;
}

/* Pairs of bytes give a range's size, and the change of line before it. */
static int64_t line_in_3_10(struct cursor table, int64_t line, int64_t offset)
{
	for (int64_t end = 0; table.left;) {
		end += cursor_u8(&table);

		int8_t change = (int8_t)cursor_u8(&table);

		line += change == INT8_MIN ? 0 : change;
		if (offset < end)
			return change == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, lowest first, with the sign in the lowest of all. */
static int64_t signed_varint(struct cursor bytes)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned shift = 0; (byte & 0x40) && shift < 36; shift += 6) {
		byte = cursor_u8(&bytes);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only the first byte of an entry has its top bit set. It gives the entry's form, and how many code
 * units that covers. */
static int64_t line_since_3_11(struct cursor table, int64_t line, int64_t offset)
{
	enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };

	for (int64_t end = 0; table.left;) {
		uint8_t byte = cursor_u8(&table), form = byte >> 3 & 0xf;

		if (!(byte & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG)
			line += signed_varint(table);
		else if (form > ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		end += ((byte & 7) + 1) * CODE_UNIT;
		if (offset < end)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t python_line_of(unsigned minor_version, struct cursor table, int64_t first_line,
			int64_t instruction)
{
	int64_t line = first_line; /* until its first instruction has begun */

	if (instruction >= 0 && minor_version == 9)
		line = line_in_3_9(table, line, instruction);
	else if (instruction >= 0 && minor_version == 10)
		line = line_in_3_10(table, line, instruction * CODE_UNIT);
	else if (instruction >= 0)
		line = line_since_3_11(table, line, instruction);
	return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}
