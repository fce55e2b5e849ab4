#include "binary/debug_info.h"

#include "base/range_index.h"
#include "base/text.h"
#include "binary/dwarf_files.h"
#include "binary/elf_unpack.h"
#include "binary/line_files.h"
#include "binary/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#define NO_SCOPE UINT32_MAX

enum { DEEPEST_NESTING = 1024 };

/* One inlined call. */
struct scope {
	Dwarf_Die die;
	uint32_t parent, depth;
};

struct function {
	Dwarf_Die die;
	bool is_indexed;
	ARRAY(struct scope) scopes;
	struct range_index scope_ranges;
};

/* Functions are nearly always at the top of a unit or in a namespace, so that is searched first. */
enum search { SEARCHED_NOTHING, SEARCHED_TOP, SEARCHED_ALL };

struct unit {
	Dwarf_Die die;
	uint8_t type;
	enum search searched;
	ARRAY(struct function) functions;
	struct range_index function_ranges;
	bool lacks_split_file;
	bool has_read_lines;
	struct line_table lines;
	struct line_files files;
};

struct debug_info {
	struct binary *binary;
	Dwarf *dwarf, *shared;
	struct elf_file *shared_file;
	const struct elf_file *file;
	bool has_found_lines;
	struct cursor line_section;
	struct line_strings line_strings;
	ARRAY(struct unit) units;
	struct range_index unit_ranges;
};

static bool add_ranges(struct range_index *index, Dwarf_Die *die, size_t value)
{
	size_t before = index->ranges.count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (!code_was_dropped(start))
			range_index_add(index, start, end, (uint32_t)value);
	return index->ranges.count > before;
}

static bool attach_shared_dwarf(struct debug_info *info, const struct elf_file *file)
{
	struct binary *binary = info->binary;
	const char *link = dwarf_files_find_shared(binary, file, info->dwarf, &info->shared_file);

	if (!link)
		return true;
	if (info->shared_file)
		info->shared = dwarf_files_begin(info->shared_file);
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
	else
		binary->problem = arena_format(
			&binary->arena,
			"%s has no lines or inlined frames: they need %s, which was not found",
			binary->long_name, text_printable(&binary->arena, link));
	return info->shared;
}

/* .debug_aranges would be quicker, but clang leaves it out. */
static void index_units(struct debug_info *info)
{
	struct unit unit = { 0 };

	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(info->dwarf, at, &at, NULL, &unit.type, &unit.die, NULL);)
		if ((unit.type == DW_UT_compile || unit.type == DW_UT_skeleton) &&
		    add_ranges(&info->unit_ranges, &unit.die, info->units.count))
			array_push(&info->units, unit);
	range_index_finish(&info->unit_ranges);
}

struct debug_info *debug_info_open(struct binary *binary)
{
	const struct elf_file *file = locate_part(binary, PART_DWARF);

	if (!elf_file_has_section(file, ".debug_info"))
		return NULL;

	struct debug_info *info = allocate_zeroed(1, sizeof *info);

	info->binary = binary;
	info->file = file;
	info->dwarf = dwarf_files_begin(file);
	if (!info->dwarf)
		binary->problem = arena_format(&binary->arena, "the DWARF of %s cannot be read: %s",
					       binary->long_name, dwarf_errmsg(-1));
	if (!info->dwarf || !attach_shared_dwarf(info, file)) {
		debug_info_free(info);
		return NULL;
	}
	index_units(info);
	return info;
}

static void find_functions(struct unit *unit, Dwarf_Die *parent, int nesting)
{
	Dwarf_Die die;

	if (nesting == DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    add_ranges(&unit->function_ranges, &die, unit->functions.count))
			array_push(&unit->functions, (struct function){ .die = die });
		if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    unit->searched == SEARCHED_ALL)
			find_functions(unit, &die, nesting + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void forget_functions(struct unit *unit)
{
	array_for_each (function, &unit->functions) {
		array_free(&function->scopes);
		range_index_free(&function->scope_ranges);
	}
	array_free(&unit->functions);
	range_index_free(&unit->function_ranges);
}

static void search_further(struct debug_info *info, struct unit *unit)
{
	Dwarf_Die top = unit->die;

	forget_functions(unit);
	unit->searched++;
	if (unit->type == DW_UT_skeleton && !dwarf_files_open_split(info->file, &unit->die, &top)) {
		unit->lacks_split_file = true;
		if (!info->binary->problem)
			info->binary->problem =
				arena_format(&info->binary->arena,
					     "%s lacks inlined frames: a .dwo file was not found",
					     info->binary->long_name);
		return;
	}
	find_functions(unit, &top, 0);
	range_index_finish(&unit->function_ranges);
}

static struct function *function_at(struct debug_info *info, struct unit *unit, uint64_t address)
{
	const struct range *range;

	while (!(range = range_index_find(&unit->function_ranges, address))) {
		if (unit->searched == SEARCHED_ALL)
			return NULL;
		search_further(info, unit);
	}
	return &unit->functions.items[range->value];
}

static void find_scopes(struct function *function, Dwarf_Die *parent, uint32_t enclosing,
			int nesting)
{
	struct scope scope = { .parent = enclosing };

	scope.depth = enclosing == NO_SCOPE ? 1 : function->scopes.items[enclosing].depth + 1;
	if (nesting == DEEPEST_NESTING || scope.depth == MOST_SOURCE_FRAMES ||
	    dwarf_child(parent, &scope.die) != 0)
		return;
	do {
		uint32_t index = (uint32_t)function->scopes.count;

		switch (dwarf_tag(&scope.die)) {
		case DW_TAG_inlined_subroutine:
			add_ranges(&function->scope_ranges, &scope.die, index);
			array_push(&function->scopes, scope);
			find_scopes(function, &scope.die, index, nesting + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			find_scopes(function, &scope.die, enclosing, nesting + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&scope.die, &scope.die) == 0);
}

static uint32_t scope_at(struct function *function, uint64_t address)
{
	if (!function->is_indexed) {
		function->is_indexed = true;
		find_scopes(function, &function->die, NO_SCOPE, 0);
		range_index_finish(&function->scope_ranges);
	}

	const struct range *range = range_index_find(&function->scope_ranges, address);

	return range ? range->value : NO_SCOPE;
}

static const char *function_name(Dwarf_Die *die)
{
	static const unsigned attributes[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					       DW_AT_name };
	const char *name = NULL;
	Dwarf_Attribute attribute;

	for (size_t i = 0; !name && i < COUNT_OF(attributes); i++)
		name = dwarf_formstring(dwarf_attr_integrate(die, attributes[i], &attribute));
	return name;
}

/* It is read as a plain number, since libdw refuses an offset into a section that it has not seen.
 */
static bool find_line_table(struct unit *unit, Dwarf_Word *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Die same;
	uint8_t offset_size;

	if (!dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute) ||
	    !dwarf_diecu(&unit->die, &same, NULL, &offset_size))
		return false;
	attribute.code = DW_AT_const_value;
	if (attribute.form == DW_FORM_sec_offset)
		attribute.form = offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
	return dwarf_formudata(&attribute, offset) == 0;
}

static void read_lines(struct debug_info *info, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!info->has_found_lines) {
		info->has_found_lines = true;
		info->line_section = elf_unpack_named(info->file, ".debug_line");
		info->line_strings.own = elf_unpack_named(info->file, ".debug_line_str");
		info->line_strings.common = elf_unpack_named(info->file, ".debug_str");
	}
	unit->has_read_lines = true;
	if (!find_line_table(unit, &offset))
		return;
	line_table_read(&unit->lines, info->line_section, offset);
	line_files_read(&unit->files, &unit->lines.file_lists, &info->line_strings,
			dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute)));
}

static void set_line_of_row(struct source_frame *frame, struct unit *unit, uint64_t address)
{
	const struct line_row *row = line_table_find(&unit->lines, address);

	if (row) {
		frame->file = line_files_path(&unit->files, row->file);
		frame->line = row->line;
	}
}

static void set_line_of_call(struct source_frame *frame, struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0)
		frame->file = line_files_path(&unit->files, file);
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	frame->line = (uint32_t)line;
}

static struct source_frame *add_frame(struct source_frames *found)
{
	found->items[found->count] = (struct source_frame){ 0 };
	return &found->items[found->count++];
}

bool debug_info_frames(struct debug_info *info, uint64_t address, bool with_lines,
		       struct source_frames *found)
{
	const struct range *range = range_index_find(&info->unit_ranges, address);

	found->count = 0;
	if (!range)
		return true;

	struct unit *unit = &info->units.items[range->value];
	struct function *function = function_at(info, unit, address);
	struct source_frame *frame = add_frame(found);

	if (with_lines && !unit->has_read_lines)
		read_lines(info, unit);
	if (with_lines)
		set_line_of_row(frame, unit, address);
	if (!function)
		return !unit->lacks_split_file;
	for (uint32_t at = scope_at(function, address); at != NO_SCOPE;) {
		struct scope *scope = &function->scopes.items[at];

		frame->function = function_name(&scope->die);
		frame = add_frame(found);
		if (with_lines)
			set_line_of_call(frame, unit, &scope->die);
		at = scope->parent;
	}
	frame->function = function_name(&function->die);
	return true;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	array_for_each (unit, &info->units) {
		forget_functions(unit);
		line_table_free(&unit->lines);
		line_files_free(&unit->files);
	}
	array_free(&info->units);
	range_index_free(&info->unit_ranges);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_file_close(info->shared_file);
	free(info);
}
