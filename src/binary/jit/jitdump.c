#include "binary/jit/jitdump.h"

#include "base/map.h"
#include "base/sort.h"

enum { MAGIC = 0x4a695444 /* "JiTD" */, FLAG_CPU_TIMESTAMPS = 1 };

struct parser {
	const uint8_t *start;
	struct symbol_table *symbols;
	struct jit_loads *loads;
	struct map load_by_index;
};

/* The record's time, pid, tid and first address have been read. */
static void parse_load(struct parser *parser, struct cursor body, struct jit_load load)
{
	load.address = cursor_u64(&body);
	load.size = cursor_u64(&body);

	uint64_t index = cursor_u64(&body);
	const char *name = cursor_string(&body);

	if (body.overrun || load.size > body.left)
		return;
	load.offset = (uint64_t)(body.at - parser->start);
	*map_slot(&parser->load_by_index, index, 0) = (uint32_t)parser->loads->count;
	array_push(parser->loads, load);
	array_push(&parser->symbols->symbols, (struct symbol){ .start = load.offset,
							       .end = load.offset + load.size,
							       .name = name });
}

static void parse_move(struct parser *parser, struct cursor body, struct jit_load load)
{
	cursor_u64(&body); /* where it was */
	load.address = cursor_u64(&body);
	cursor_u64(&body);

	uint32_t first = map_get(&parser->load_by_index, cursor_u64(&body), 0);

	if (body.overrun || first == MAP_ABSENT)
		return;
	load.size = parser->loads->items[first].size;
	load.offset = parser->loads->items[first].offset;
	array_push(parser->loads, load);
}

bool jitdump_read_header(struct cursor file, struct jitdump_header *header)
{
	file.swapped = file.left >= sizeof(uint32_t) && load_u32(file.at, true) == MAGIC;

	bool has_magic = cursor_u32(&file) == MAGIC;

	cursor_u32(&file); /* the version */

	uint32_t size = cursor_u32(&file), cpu = cursor_u32(&file);

	cursor_take(&file, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* padding, pid, time */

	bool has_usable_times = !(cursor_u64(&file) & FLAG_CPU_TIMESTAMPS);

	if (!has_magic || file.overrun)
		return false;
	*header = (struct jitdump_header){ size, file.swapped, has_usable_times, (uint16_t)cpu };
	return true;
}

bool jitdump_parse(struct cursor file, struct symbol_table *symbols, struct jit_loads *loads)
{
	struct parser parser = { .start = file.at, .symbols = symbols, .loads = loads };
	struct jitdump_header header;

	if (!jitdump_read_header(file, &header))
		return false;
	file.swapped = header.swapped;
	cursor_take(&file, header.size);
	while (file.left) {
		uint32_t type = cursor_u32(&file);
		struct cursor body = cursor_split(
			&file, 1, (uint64_t)cursor_u32(&file) - JITDUMP_RECORD_PREFIX_SIZE);
		struct jit_load load = { .time = cursor_u64(&body) * header.has_usable_times };

		cursor_take(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t));
		if (type == JITDUMP_CODE_LOAD)
			parse_load(&parser, body, load);
		else if (type == JITDUMP_CODE_MOVE)
			parse_move(&parser, body, load);
	}
	map_free(&parser.load_by_index);
	sort_by_leading_u64(loads->items, loads->count, sizeof *loads->items);
	return true;
}
