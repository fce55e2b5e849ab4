#include "binary/jit/jit_tables.h"

#include "base/file.h"
#include "base/interner.h"
#include "binary/jit/jitdump.h"
#include "unwind/tables/cfi_program.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
	FIXED_FIELDS = 56,
	MOVE_FIELDS = 64,
	TABLE_FIELDS = 40,
	LARGEST_TABLE = 1 << 20,
	PAGE_BITS = 12
};
enum { LARGEST_FUNCTION = 16 << 20, LONGEST_NAME = 4096 };

/* One of the functions that touch a page. */
struct page_entry {
	uint32_t function, older;
};

struct jit_tables {
	int fd;
	struct jitdump_header header; /* with a size of 0 until it has been read */
	uint64_t next_record;
	struct jit_function next; /* its table comes ahead of it */
	ARRAY(struct jit_function) functions;
	ARRAY(struct page_entry) entries;
	struct map newest_by_page, by_code_index;
	struct interner tables; /* which rows point into */
};

struct jit_tables *jit_tables_open(int fd)
{
	struct jit_tables tables = { .fd = fd };

	return tables.fd < 0 ? NULL : copy_bytes(&tables, sizeof tables);
}

static struct cursor read_at(const struct jit_tables *tables, uint64_t offset, uint8_t *bytes,
			     size_t size)
{
	ssize_t count = pread(tables->fd, bytes, size, (off_t)offset);

	return cursor_over(bytes, count < 0 ? 0 : (size_t)count, tables->header.swapped);
}

static void add_function(struct jit_tables *tables, struct jit_function function)
{
	uint64_t last = (function.address + function.size - 1) >> PAGE_BITS;

	for (uint64_t page = function.address >> PAGE_BITS; page <= last; page++) {
		uint32_t *newest = map_slot(&tables->newest_by_page, page, 0);
		struct page_entry entry = { (uint32_t)tables->functions.count, *newest };

		*newest = (uint32_t)tables->entries.count;
		array_push(&tables->entries, entry);
	}
	array_push(&tables->functions, function);
}

static void add_move(struct jit_tables *tables, uint64_t time, struct cursor fields)
{
	cursor_take(&fields, 2 * sizeof(uint32_t) + 2 * sizeof(uint64_t));

	uint64_t address = cursor_u64(&fields);

	cursor_u64(&fields); /* its size */

	uint32_t index = map_get(&tables->by_code_index, cursor_u64(&fields), 0);

	if (fields.overrun || index == MAP_ABSENT)
		return;

	struct jit_function moved = tables->functions.items[index];

	moved.time = time;
	moved.address = address;
	add_function(tables, moved);
}

static void take_record(struct jit_tables *tables, uint32_t type, uint32_t size,
			struct cursor fields)
{
	struct jit_function *next = &tables->next;

	next->time = cursor_u64(&fields) * tables->header.has_usable_times;
	if (type == JITDUMP_UNWINDING_INFO) {
		uint64_t whole = cursor_u64(&fields), index = cursor_u64(&fields);

		next->table_offset = tables->next_record + TABLE_FIELDS;
		next->table_size = index < whole && whole <= size && whole <= LARGEST_TABLE
					   ? (uint32_t)(whole - index)
					   : 0;
	} else if (type == JITDUMP_CODE_LOAD) {
		cursor_take(&fields, 2 * sizeof(uint32_t) + sizeof(uint64_t));
		next->address = cursor_u64(&fields);
		next->size = cursor_u64(&fields);
		next->name_offset = tables->next_record + FIXED_FIELDS;
		if (next->size && next->size <= size && next->size <= LARGEST_FUNCTION) {
			*map_slot(&tables->by_code_index, cursor_u64(&fields), 0) =
				(uint32_t)tables->functions.count;
			add_function(tables, *next);
		}
		next->table_size = 0;
	} else if (type == JITDUMP_CODE_MOVE) {
		add_move(tables, next->time, fields);
	}
}

void jit_tables_catch_up(struct jit_tables *tables)
{
	uint8_t bytes[MOVE_FIELDS];
	struct stat status;

	if (!tables->header.size &&
	    !jitdump_read_header(read_at(tables, 0, bytes, sizeof bytes), &tables->header))
		return;
	if (fstat(tables->fd, &status) != 0)
		return;
	if (!tables->next_record)
		tables->next_record = tables->header.size;
	while (tables->next_record < (uint64_t)status.st_size) {
		struct cursor fields = read_at(tables, tables->next_record, bytes, sizeof bytes);
		uint32_t type = cursor_u32(&fields), size = cursor_u32(&fields);

		if (size < JITDUMP_RECORD_PREFIX_SIZE ||
		    size > (uint64_t)status.st_size - tables->next_record)
			return;
		take_record(tables, type, size, fields);
		tables->next_record += size;
	}
}

const struct jit_function *jit_tables_find(const struct jit_tables *tables, uint64_t address,
					   uint64_t time)
{
	for (uint32_t at = map_get(&tables->newest_by_page, address >> PAGE_BITS, 0);
	     at != MAP_ABSENT; at = tables->entries.items[at].older) {
		const struct jit_function *function =
			&tables->functions.items[tables->entries.items[at].function];

		if (address - function->address < function->size && function->time <= time)
			return function;
	}
	return NULL;
}

const struct jit_function *jit_tables_function(const struct jit_tables *tables, size_t index)
{
	return index < tables->functions.count ? &tables->functions.items[index] : NULL;
}

const char *jit_tables_read_name(const struct jit_tables *tables,
				 const struct jit_function *function, struct buffer *name)
{
	name->count = read_at(tables, function->name_offset, array_reserve(name, LONGEST_NAME + 1),
			      LONGEST_NAME)
			      .left;
	return buffer_text(name);
}

/* The table has one function. Runtimes disagree on where it seems to be loaded, so its own start is
 * taken for the function's. */
bool jit_tables_find_row(struct jit_tables *tables, const struct jit_function *function,
			 const struct arch *arch, uint64_t address, struct frame_row *row)
{
	if (!function->table_size)
		return false;

	uint8_t *bytes = allocate_zeroed(1, function->table_size);
	struct cursor stored = read_at(tables, function->table_offset, bytes, function->table_size);
	uint32_t id = intern(&tables->tables, bytes, stored.left);
	struct cfi_section section = {
		.bytes = cursor_over(tables->tables.values.items[id].bytes, stored.left,
				     stored.swapped),
		.word_size = arch->word_size,
	};
	struct fde fde;

	free(bytes);
	return cfi_read_fde(&section, cfi_next_entry(&section, 0), &fde) &&
	       address - function->address < fde.end - fde.start &&
	       cfi_program_run(&section, &fde, fde.start + (address - function->address), row);
}

size_t jit_tables_read_code(const struct jit_tables *tables, const struct jit_function *function,
			    uint64_t address, uint8_t *bytes, size_t size)
{
	uint8_t name[LONGEST_NAME];
	struct cursor after_name = read_at(tables, function->name_offset, name, sizeof name);
	uint64_t skipped = address - function->address;

	cursor_string(&after_name);
	if (after_name.overrun || skipped >= function->size)
		return 0;
	return read_at(tables, function->name_offset + (uint64_t)(after_name.at - name) + skipped,
		       bytes, size_min(size, (size_t)(function->size - skipped)))
		.left;
}

void jit_tables_free(struct jit_tables *tables)
{
	if (!tables)
		return;
	file_close(tables->fd);
	array_free(&tables->functions);
	array_free(&tables->entries);
	map_free(&tables->newest_by_page);
	map_free(&tables->by_code_index);
	interner_free(&tables->tables);
	free(tables);
}
