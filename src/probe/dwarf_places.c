#include "probe/dwarf_places.h"

#include <dwarf.h>

enum { DEEPEST = 128 };

/* With split DWARF, the second has the functions and the first the lines. */
static bool next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *top, Dwarf_Die *contents)
{
	uint8_t type;

	if (dwarf_get_units(dwarf, *unit, unit, NULL, &type, top, contents) != 0)
		return false;
	if (type != DW_UT_skeleton || !contents->addr)
		*contents = *top;
	return true;
}

static bool is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static bool holds_functions(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

static bool descend(Dwarf_Die *parent, uint64_t address, struct scopes *scopes, int depth)
{
	Dwarf_Die die;

	if (depth == DEEPEST || dwarf_child(parent, &die) != 0)
		return false;
	do {
		if ((is_function(&die) || dwarf_tag(&die) == DW_TAG_lexical_block) &&
		    dwarf_haspc(&die, address) == 1) {
			array_push(scopes, die);
			descend(&die, address, scopes, depth + 1);
			return true;
		}
		if (holds_functions(&die) && descend(&die, address, scopes, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

void dwarf_scopes_at(struct probed_binary *binary, uint64_t address, struct scopes *scopes)
{
	Dwarf_Die top, contents;

	for (Dwarf_CU *unit = NULL; next_unit(binary->dwarf, &unit, &top, &contents);) {
		scopes->count = 0;
		array_push(scopes, contents);
		if (dwarf_haspc(&top, address) == 1 && descend(&contents, address, scopes, 0))
			return;
	}
	scopes->count = 0;
}

bool source_is(const char *path, const char *chosen)
{
	return path && text_ends_with(path, chosen) &&
	       (strlen(path) == strlen(chosen) || *chosen == '/' ||
		path[strlen(path) - strlen(chosen) - 1] == '/');
}

/* The linker leaves what it has dropped at about 0. */
static bool is_code(const struct probed_binary *binary, uint64_t address)
{
	const GElf_Phdr *segment = segments_holding(&binary->segments, address);

	return segment && (segment->p_flags & PF_X) && address >= sizeof(GElf_Ehdr);
}

struct search {
	struct probed_binary *binary;
	const char *name, *source;
	struct dwarf_places *places;
};

static void search_under(const struct search *search, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	Dwarf_Addr entry, base, end;

	if (depth == DEEPEST || dwarf_child(parent, &die) != 0)
		return;
	do {
		const char *name = is_function(&die) ? dwarf_diename(&die) : NULL;

		if (name && text_equals(name, search->name) &&
		    (dwarf_entrypc(&die, &entry) == 0 ||
		     dwarf_ranges(&die, 0, &base, &entry, &end) > 0) &&
		    is_code(search->binary, entry) &&
		    (!search->source || source_is(dwarf_decl_file(&die), search->source)))
			array_push(search->places, (struct dwarf_place){ entry, die });
		if (is_function(&die) || holds_functions(&die) ||
		    dwarf_tag(&die) == DW_TAG_lexical_block)
			search_under(search, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

void dwarf_find_function(struct probed_binary *binary, const char *name, const char *source,
			 struct dwarf_places *places)
{
	const struct search search = { binary, name, source, places };
	Dwarf_Die top, contents;

	for (Dwarf_CU *unit = NULL; next_unit(binary->dwarf, &unit, &top, &contents);)
		search_under(&search, &contents, 0);
}

static bool has_source(Dwarf_Die *unit, const char *source)
{
	Dwarf_Files *files;
	size_t count = 0;

	if (dwarf_getsrcfiles(unit, &files, &count) != 0)
		return false;
	while (count--)
		if (source_is(dwarf_filesrc(files, count, NULL, NULL), source))
			return true;
	return false;
}

void dwarf_for_each_statement(struct probed_binary *binary, Dwarf_Die *function, const char *source,
			      statement_taker *take, void *context)
{
	Dwarf_Die top, contents;
	Dwarf_Lines *lines;
	size_t count;

	for (Dwarf_CU *unit = NULL; next_unit(binary->dwarf, &unit, &top, &contents);) {
		if ((function && function->cu != contents.cu) || !has_source(&top, source) ||
		    dwarf_getsrclines(&top, &lines, &count) != 0)
			continue;
		for (size_t i = 0; i < count; i++) {
			Dwarf_Line *row = dwarf_onesrcline(lines, i);
			const char *path = dwarf_linesrc(row, NULL, NULL);
			bool is_statement = false, is_end = true;
			Dwarf_Addr address = 0;
			int line = 0;

			dwarf_linebeginstatement(row, &is_statement);
			dwarf_lineendsequence(row, &is_end);
			dwarf_lineaddr(row, &address);
			dwarf_lineno(row, &line);
			if (is_statement && !is_end && line > 0 && source_is(path, source) &&
			    is_code(binary, address) &&
			    (!function || dwarf_haspc(function, address) == 1))
				take(context, path, (uint64_t)line, address);
		}
	}
}

struct line_search {
	struct probed_binary *binary;
	uint64_t line;
	struct dwarf_places *places;
	struct scopes scopes;
};

/* Several statements may share an address, so the innermost function need not be the line's. */
static Dwarf_Die *function_of_line(const struct scopes *scopes, const char *path, uint64_t line)
{
	Dwarf_Die *best = NULL;
	int best_start = 0, start;

	array_for_each (scope, scopes)
		if (is_function(scope) &&
		    (!best || (source_is(dwarf_decl_file(scope), text_base_name(path)) &&
			       dwarf_decl_line(scope, &start) == 0 && (uint64_t)start <= line &&
			       start >= best_start))) {
			best = scope;
			if (!source_is(dwarf_decl_file(scope), text_base_name(path)) ||
			    dwarf_decl_line(scope, &best_start) != 0 || (uint64_t)best_start > line)
				best_start = 0;
		}
	return best;
}

static void take_line(void *context, const char *path, uint64_t line, uint64_t address)
{
	struct line_search *search = context;

	if (line != search->line)
		return;
	dwarf_scopes_at(search->binary, address, &search->scopes);

	const Dwarf_Die *function = function_of_line(&search->scopes, path, line);

	array_for_each (place, search->places)
		if (function && place->function.addr == function->addr)
			return;
	if (function)
		array_push(search->places, (struct dwarf_place){ address, *function });
}

void dwarf_find_line(struct probed_binary *binary, Dwarf_Die *function, const char *source,
		     uint64_t line, struct dwarf_places *places)
{
	struct line_search search = { binary, line, .places = places };

	dwarf_for_each_statement(binary, function, source, take_line, &search);
	array_free(&search.scopes);
}
