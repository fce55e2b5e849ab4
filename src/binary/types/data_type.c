#include "binary/types/data_type.h"

#include "base/text.h"

#include <dwarf.h>
#include <inttypes.h>

/* DWARF may lead in circles. */
enum { DEEPEST = 16, MOST_MEMBERS = 4096 };

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

/* Without typedefs and qualifiers. */
static int peel(Dwarf_Die *type, Dwarf_Die *plain)
{
	return dwarf_peel_type(type, plain) == 0 ? dwarf_tag(plain) : DW_TAG_unspecified_type;
}

static bool has_members(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

uint64_t type_size(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) == 0 && size <= INT64_MAX ? size : 0;
}

bool type_pointee(Dwarf_Die *type, Dwarf_Die *pointee)
{
	Dwarf_Die plain;
	const int tag = peel(type, &plain);

	return (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		tag == DW_TAG_rvalue_reference_type) &&
	       die_type(&plain, pointee) && type_size(pointee);
}

void typed_place_leave_arrays(struct typed_place *place)
{
	Dwarf_Die array, element;

	for (int depth = 0; depth < DEEPEST && peel(&place->type, &array) == DW_TAG_array_type &&
			    die_type(&array, &element);
	     depth++) {
		const int64_t size = (int64_t)type_size(&element);

		if (size <= 0)
			return;
		*place = (struct typed_place){ element, place->offset % size };
	}
}

/* Fails for what takes no room in an object, such as a static member. */
static bool member_offset(Dwarf_Die *member, uint64_t *offset)
{
	const int tag = dwarf_tag(member);
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(member, DW_AT_declaration))
		return false;
	if (dwarf_attr(member, DW_AT_data_bit_offset, &attribute) &&
	    dwarf_formudata(&attribute, &number) == 0)
		number /= 8;
	else if (dwarf_attr(member, DW_AT_data_member_location, &attribute) &&
		 dwarf_formudata(&attribute, &number) != 0)
		return false;
	*offset = number;
	return true;
}

static bool enter_member(struct typed_place *place, Dwarf_Die *whole)
{
	Dwarf_Die member, type;
	uint64_t offset;

	for (int more = dwarf_child(whole, &member); more == 0;
	     more = dwarf_siblingof(&member, &member))
		if (member_offset(&member, &offset) && die_type(&member, &type) &&
		    (uint64_t)place->offset - offset < type_size(&type)) {
			*place = (struct typed_place){ type, (int64_t)((uint64_t)place->offset -
								       offset) };
			return true;
		}
	return false;
}

bool typed_place_enter_members(struct typed_place *place)
{
	for (int depth = 0; depth < DEEPEST; depth++) {
		Dwarf_Die plain;

		typed_place_leave_arrays(place);

		const int tag = peel(&place->type, &plain);

		if (!has_members(tag))
			return true;
		if (tag == DW_TAG_union_type || !enter_member(place, &plain))
			return false;
	}
	return false;
}

/* Qualifiers are left out. */
static const char *name_of(struct arena *arena, Dwarf_Die type)
{
	const char *suffix = "";

	for (int depth = 0; depth < DEEPEST; depth++) {
		const int tag = dwarf_tag(&type);
		const char *name = dwarf_diename(&type);
		const char *kind = tag == DW_TAG_structure_type	    ? "struct "
				   : tag == DW_TAG_union_type	    ? "union "
				   : tag == DW_TAG_class_type	    ? "class "
				   : tag == DW_TAG_enumeration_type ? "enum "
								    : "";

		if (name || *kind)
			return text_printable(arena,
					      arena_format(arena, "%s%s%s", kind,
							   name ? name : "(anonymous)", suffix));
		if (tag == DW_TAG_subroutine_type)
			return arena_format(arena, "(function)%s", suffix);
		if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
		    tag == DW_TAG_array_type)
			suffix = arena_format(arena, "%s%s",
					      tag == DW_TAG_array_type	   ? "[]"
					      : tag == DW_TAG_pointer_type ? "*"
									   : "&",
					      suffix);
		if (!die_type(&type, &type))
			break;
	}
	return arena_format(arena, "void%s", suffix);
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static void add_members(struct data_type *layout, struct arena *arena, Dwarf_Die *whole,
			uint64_t start, uint32_t depth)
{
	Dwarf_Die member, type, plain;
	uint64_t offset;

	for (int more = dwarf_child(whole, &member);
	     more == 0 && layout->members.count < MOST_MEMBERS;
	     more = dwarf_siblingof(&member, &member)) {
		if (!member_offset(&member, &offset) || !die_type(&member, &type))
			continue;

		const char *name = dwarf_diename(&member);
		const int bits = dwarf_bitsize(&member);
		const bool goes_on = depth < DEEPEST && has_members(peel(&type, &plain));

		array_push(
			&layout->members,
			(struct data_member){
				text_printable(arena, arena_copy_string(arena, name ? name : "")),
				name_of(arena, type), start + offset,
				bits > 0 && dwarf_hasattr(&member, DW_AT_data_bit_offset)
					? ((uint64_t)bits + 7) / 8
					: type_size(&type),
				depth, goes_on });
		if (goes_on)
			add_members(layout, arena, &plain, start + offset, depth + 1);
	}
}

/* A type without a name is told by where it is declared. */
static const char *title_of(struct arena *arena, Dwarf_Die *type)
{
	const char *name = name_of(arena, *type);
	Dwarf_Die plain;
	int line;

	if (!strstr(name, "(anonymous)") || !has_members(peel(type, &plain)) ||
	    !dwarf_decl_file(&plain) || dwarf_decl_line(&plain, &line) != 0)
		return name;
	return text_printable(arena, arena_format(arena, "%s at %s:%d", name,
						  basename(dwarf_decl_file(&plain)), line));
}

static uint32_t number_type(struct data_types *types, Dwarf_Die *type, const char *name)
{
	struct buffer key = { 0 };
	Dwarf_Die plain, member;
	uint64_t offset;

	buffer_format(&key, "%" PRIu64 " %s", type_size(type), name);
	for (int more = has_members(peel(type, &plain)) ? dwarf_child(&plain, &member) : 1;
	     more == 0; more = dwarf_siblingof(&member, &member))
		if (member_offset(&member, &offset) && dwarf_diename(&member))
			buffer_format(&key, " %" PRIu64 " %s", offset, dwarf_diename(&member));

	const uint32_t id = intern(&types->keys, key.items, key.count);

	array_free(&key);
	return id;
}

const struct data_type *data_types_find(struct data_types *types, Dwarf_Die *type)
{
	struct arena scratch = { 0 };
	const char *name = title_of(&scratch, type);
	const uint32_t id = number_type(types, type, name);
	Dwarf_Die plain;

	if (id == types->all.count) {
		struct data_type *layout = allocate_zeroed(1, sizeof *layout);

		layout->name = arena_copy_string(&types->arena, name);
		layout->size = type_size(type);
		if (has_members(peel(type, &plain)))
			add_members(layout, &types->arena, &plain, 0, 0);
		array_push(&types->all, layout);
	}
	arena_free(&scratch);
	return types->all.items[id];
}

/* Of a union's members, it is the first. */
void data_type_add_path(struct buffer *out, const struct data_type *type, uint64_t offset)
{
	const size_t start = out->count;
	uint32_t depth = 0;

	array_for_each (member, &type->members) {
		if (member->depth < depth)
			return;
		if (member->depth > depth || offset - member->offset >= member->size)
			continue;
		if (*member->name)
			buffer_format(out, "%s%s", out->count > start ? "." : "", member->name);
		depth++;
	}
}

void data_types_free(struct data_types *types)
{
	array_for_each (type, &types->all) {
		array_free(&(*type)->members);
		free(*type);
	}
	array_free(&types->all);
	interner_free(&types->keys);
	arena_free(&types->arena);
}
