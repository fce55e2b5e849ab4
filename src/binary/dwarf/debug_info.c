#include "binary/dwarf/debug_info.h"

#include "base/range_index.h"
#include "base/text.h"
#include "binary/dwarf/declarations.h"
#include "binary/dwarf/dwarf_files.h"
#include "binary/files/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#define NO_SCOPE UINT32_MAX

enum { DEEPEST_NESTING = 1024 };

/* One inlined call. */
struct scope {
	Dwarf_Die die;
	uint32_t parent, depth;
};

struct subprogram {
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
	ARRAY(struct subprogram) functions;
	struct range_index function_ranges;
	struct split_dwarf split; /* for a skeleton */
	bool has_read_lines;
	struct line_table lines;
};

struct debug_info {
	struct binary *binary;
	Dwarf *dwarf, *shared;
	struct elf_file *shared_file;
	struct elf_file *package;
	struct declarations declarations;
	ARRAY(struct unit) units;
	struct range_index unit_ranges;
};

static bool add_ranges(const struct unit *unit, struct range_index *index, Dwarf_Die *die,
		       size_t value)
{
	size_t before = index->ranges.count;
	Dwarf_Addr base, start, end;

	if (unit->split.unit && dwarf_hasattr(die, DW_AT_ranges))
		split_unit_add_ranges(unit->split.unit, die, index, (uint32_t)value);
	else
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
		    add_ranges(&unit, &info->unit_ranges, &unit.die, info->units.count))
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
	info->dwarf = dwarf_files_begin(file);
	if (!info->dwarf)
		binary->problem = arena_format(&binary->arena, "the DWARF of %s cannot be read: %s",
					       binary->long_name, dwarf_errmsg(-1));
	if (!info->dwarf || !attach_shared_dwarf(info, file)) {
		debug_info_free(info);
		return NULL;
	}
	info->declarations.own = (struct line_sections){ .file = file, .dwarf = info->dwarf };
	info->declarations.shared =
		(struct line_sections){ .file = info->shared_file, .dwarf = info->shared };
	info->package = locate_package(binary);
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
		    add_ranges(unit, &unit->function_ranges, &die, unit->functions.count))
			array_push(&unit->functions, (struct subprogram){ .die = die });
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

static bool lacks_split_unit(const struct unit *unit)
{
	return unit->type == DW_UT_skeleton && !unit->split.unit;
}

static void search_further(struct debug_info *info, struct unit *unit)
{
	struct binary *binary = info->binary;

	forget_functions(unit);
	if (unit->searched++ == SEARCHED_NOTHING && unit->type == DW_UT_skeleton)
		unit->split = dwarf_files_open_split(binary, info->package, &unit->die);
	if (!lacks_split_unit(unit))
		find_functions(unit, unit->split.unit ? &unit->split.top : &unit->die, 0);
	else if (!binary->problem)
		binary->problem =
			arena_format(&binary->arena,
				     "%s lacks inlined frames: a .dwo or .dwp file was not found",
				     binary->long_name);
	range_index_finish(&unit->function_ranges);
}

static struct subprogram *function_at(struct debug_info *info, struct unit *unit, uint64_t address)
{
	const struct range *range;

	while (!(range = range_index_find(&unit->function_ranges, address))) {
		if (unit->searched == SEARCHED_ALL)
			return NULL;
		search_further(info, unit);
	}
	return &unit->functions.items[range->value];
}

static void find_scopes(const struct unit *unit, struct subprogram *function, Dwarf_Die *parent,
			uint32_t enclosing, int nesting)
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
			add_ranges(unit, &function->scope_ranges, &scope.die, index);
			array_push(&function->scopes, scope);
			find_scopes(unit, function, &scope.die, index, nesting + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
			find_scopes(unit, function, &scope.die, enclosing, nesting + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&scope.die, &scope.die) == 0);
}

static uint32_t scope_at(const struct unit *unit, struct subprogram *function, uint64_t address)
{
	if (!function->is_indexed) {
		function->is_indexed = true;
		find_scopes(unit, function, &function->die, NO_SCOPE, 0);
		range_index_finish(&function->scope_ranges);
	}

	const struct range *range = range_index_find(&function->scope_ranges, address);

	return range ? range->value : NO_SCOPE;
}

static void set_line_of_row(struct source_frame *frame, struct line_files *files,
			    const struct line_row *row)
{
	if (row) {
		frame->file = line_files_path(files, row->file);
		frame->line = row->line;
	}
}

static void set_line_of_call(struct source_frame *frame, struct line_files *files, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0)
		frame->file = line_files_path(files, file);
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
	struct subprogram *function = function_at(info, unit, address);
	struct source_frame *frame = add_frame(found);
	struct declarations *declarations = &info->declarations;
	struct line_files *files =
		with_lines ? declarations_files_of(declarations, &unit->die) : NULL;

	if (with_lines && !unit->has_read_lines)
		declarations_read_lines(declarations, &unit->die, &unit->lines);
	unit->has_read_lines |= with_lines;
	if (with_lines)
		set_line_of_row(frame, files, line_table_find(&unit->lines, address));
	if (!function)
		return !lacks_split_unit(unit);
	for (uint32_t at = scope_at(unit, function, address); at != NO_SCOPE;) {
		struct scope *scope = &function->scopes.items[at];

		frame->function = declarations_find(declarations, &scope->die, &unit->die);
		frame = add_frame(found);
		if (with_lines)
			set_line_of_call(frame, files, &scope->die);
		at = scope->parent;
	}
	frame->function = declarations_find(declarations, &function->die, &unit->die);
	return true;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	array_for_each (unit, &info->units) {
		forget_functions(unit);
		line_table_free(&unit->lines);
		dwarf_files_close_split(&unit->split);
	}
	array_free(&info->units);
	range_index_free(&info->unit_ranges);
	declarations_free(&info->declarations);
	elf_file_close(info->package);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_file_close(info->shared_file);
	free(info);
}
