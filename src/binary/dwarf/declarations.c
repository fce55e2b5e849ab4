#include "binary/dwarf/declarations.h"

#include "base/buffer.h"
#include "base/text.h"
#include "binary/dwarf/dwarf_offset.h"
#include "binary/elf/demangle.h"
#include "binary/elf/elf_unpack.h"

#include <dwarf.h>

enum { MOST_REFERENCES = 8, DEEPEST_SCOPE = 64 };

static const struct line_sections *sections_of(struct declarations *known, Dwarf_Die *unit)
{
	struct line_sections *sections =
		dwarf_cu_getdwarf(unit->cu) == known->shared.dwarf ? &known->shared : &known->own;

	if (!sections->were_found) {
		sections->were_found = true;
		sections->lines = elf_unpack_named(sections->file, ".debug_line");
		sections->strings.own = elf_unpack_named(sections->file, ".debug_line_str");
		sections->strings.common = elf_unpack_named(sections->file, ".debug_str");
	}
	return sections;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
	return (uint32_t)number;
}

struct line_files *declarations_files_of(struct declarations *known, Dwarf_Die *unit)
{
	uint32_t index =
		map_number(&known->files_by_unit, (uintptr_t)unit->cu, 0, known->files.count);

	if (index < known->files.count)
		return known->files.items[index];

	const struct line_sections *sections = sections_of(known, unit);
	struct line_files *files = allocate_zeroed(1, sizeof *files);
	struct file_lists lists;
	Dwarf_Word offset;

	if (dwarf_offset_read(unit, DW_AT_stmt_list, &offset) &&
	    line_table_find_files(sections->lines, offset, &lists))
		line_files_read(files, &lists, &sections->strings, text_of(unit, DW_AT_comp_dir));
	array_push(&known->files, files);
	return files;
}

void declarations_read_lines(struct declarations *known, Dwarf_Die *unit, struct line_table *table)
{
	Dwarf_Word offset;

	if (dwarf_offset_read(unit, DW_AT_stmt_list, &offset))
		line_table_read(table, sections_of(known, unit)->lines, offset);
}

static bool follow(Dwarf_Die *die, unsigned reference)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;
	bool leads_on = dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target);

	if (leads_on)
		*die = target;
	return leads_on;
}

static const char *linkage_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_linkage_name);

	return name ? name : text_of(die, DW_AT_MIPS_linkage_name);
}

/* A file's number means something only in the unit that gives it. */
static void find_place(struct declarations *known, Dwarf_Die *die, Dwarf_Die *unit,
		       struct declaration *found)
{
	Dwarf_Attribute attribute;
	Dwarf_Die giver;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &number) != 0)
		return;

	const Dwarf *dwarf = dwarf_cu_getdwarf(attribute.cu);

	if ((dwarf == known->own.dwarf || dwarf == known->shared.dwarf) &&
	    dwarf_cu_die(attribute.cu, &giver, NULL, NULL, NULL, NULL, NULL, NULL))
		unit = &giver;
	found->file = line_files_path(declarations_files_of(known, unit), number);
	found->line = number_of(die, DW_AT_decl_line);
	found->column = number_of(die, DW_AT_decl_column);
}

/* Entries do not point to their parents, but each lies between its parent and that one's next
 * sibling. Fails if `parent` is already the target's own. */
static bool descend_towards(Dwarf_Die *parent, const Dwarf_Die *target)
{
	Dwarf_Die child, next;

	if (dwarf_child(parent, &child) != 0)
		return false;
	while (dwarf_siblingof(&child, &next) == 0 && next.addr <= target->addr)
		child = next;
	if (child.addr >= target->addr)
		return false;
	*parent = child;
	return true;
}

static void add_scope(struct buffer *scope, Dwarf_Die *die, struct arena *arena)
{
	const char *name = text_of(die, DW_AT_name), *whole = linkage_name(die);
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram && whole) {
		scope->count = 0;
		name = demangle(arena, whole);
	}
	if (tag == DW_TAG_subprogram && name)
		buffer_format(scope, "%s()::", name);
	else if (tag == DW_TAG_namespace)
		buffer_format(scope, "%s::", name ? name : "(anonymous namespace)");
	else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
		 tag == DW_TAG_union_type)
		buffer_format(scope, "%s::", name ? name : "{lambda}");
}

/* GCC gives a lambda's operator() no linkage name, and no place. Its class has the place. */
static void describe_operator(struct declarations *known, Dwarf_Die die, Dwarf_Die *unit,
			      struct declaration *found)
{
	struct buffer scope = { 0 };
	Dwarf_Die parent;

	for (int i = 0; i < MOST_REFERENCES && follow(&die, DW_AT_specification); i++)
		;
	if (!dwarf_diecu(&die, &parent, NULL, NULL))
		return;
	for (int depth = 0; depth < DEEPEST_SCOPE && descend_towards(&parent, &die); depth++)
		add_scope(&scope, &parent, &known->arena);
	if (!found->file)
		find_place(known, &parent, unit, found);
	if (scope.count)
		found->scope = arena_copy_string(&known->arena, buffer_text(&scope));
	array_free(&scope);
}

static struct declaration describe(struct declarations *known, Dwarf_Die *die, Dwarf_Die *unit)
{
	const char *linkage = linkage_name(die);
	struct declaration found = { .name = linkage ? linkage : text_of(die, DW_AT_name) };

	/* A program has one external function of each name. Rust's are told apart by a hash. */
	if (!dwarf_hasattr_integrate(die, DW_AT_external) || (linkage && demangle_is_rust(linkage)))
		find_place(known, die, unit, &found);
	if (!linkage && found.name && text_starts_with(found.name, "operator()"))
		describe_operator(known, *die, unit, &found);
	return found;
}

struct declaration declarations_find(struct declarations *known, Dwarf_Die *die, Dwarf_Die *unit)
{
	Dwarf_Die origin = *die;

	/* A clone has a linkage name of its own. */
	for (int i = 0; i < MOST_REFERENCES && !dwarf_hasattr(&origin, DW_AT_linkage_name) &&
			follow(&origin, DW_AT_abstract_origin);
	     i++)
		;

	uint32_t index = map_number(&known->by_entry, (uintptr_t)origin.addr, 0, known->all.count);

	if (index == known->all.count) {
		struct declaration found = describe(known, &origin, unit);

		array_push(&known->all, found);
	}
	return known->all.items[index];
}

void declarations_free(struct declarations *known)
{
	array_for_each (files, &known->files) {
		line_files_free(*files);
		free(*files);
	}
	array_free(&known->files);
	array_free(&known->all);
	map_free(&known->by_entry);
	map_free(&known->files_by_unit);
	arena_free(&known->arena);
}
