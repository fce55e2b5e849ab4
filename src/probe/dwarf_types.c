#include "probe/dwarf_types.h"

#include "base/cursor.h"
#include "base/text.h"

#include <dwarf.h>

/* Damaged DWARF may go in circles. */
enum { DEEPEST = 8 };

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : fallback;
}

static struct type_facts describe(struct type type)
{
	Dwarf_Die die;
	Dwarf_Word size = 0;

	if (dwarf_peel_type(&type.die, &die) != 0)
		return (struct type_facts){ .kind = TYPE_OTHER };
	dwarf_aggregate_size(&die, &size);

	struct type_facts facts = { .kind = TYPE_OTHER,
				    .size = size,
				    .target = dwarf_type_of(&die) };
	uint64_t encoding = number_of(&die, DW_AT_encoding, DW_ATE_unsigned);

	switch (dwarf_tag(&die)) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		facts.kind = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char
				     ? TYPE_SIGNED
			     : encoding == DW_ATE_float ? TYPE_OTHER
							: TYPE_UNSIGNED;
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		facts.kind = TYPE_POINTER;
		break;
	case DW_TAG_array_type:
		facts.kind = TYPE_ARRAY;
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		facts.kind = TYPE_STRUCT;
		break;
	default:
		break;
	}
	return facts;
}

/* Before DWARF 4, a bit field's place counts from the highest bit of its unit. */
static uint64_t bit_offset_of(Dwarf_Die *member)
{
	uint64_t start = 8 * number_of(member, DW_AT_data_member_location, 0);
	uint64_t from_top = number_of(member, DW_AT_bit_offset, UINT64_MAX);

	if (from_top == UINT64_MAX)
		return number_of(member, DW_AT_data_bit_offset, start);
	return start + (HOST_IS_BIG_ENDIAN ? from_top
					   : 8 * number_of(member, DW_AT_byte_size, 0) - from_top -
						     number_of(member, DW_AT_bit_size, 0));
}

static bool search_members(struct type structure, const char *name, struct member *member,
			   int depth)
{
	Dwarf_Die die;

	if (depth == DEEPEST || !structure.source || dwarf_peel_type(&structure.die, &die) != 0 ||
	    dwarf_child(&die, &die) != 0)
		return false;
	do {
		const char *own = dwarf_diename(&die);

		/* A virtual base has no fixed place, nor has a static member. */
		if ((dwarf_tag(&die) != DW_TAG_member && dwarf_tag(&die) != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_virtuality) || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		*member = (struct member){ dwarf_type_of(&die), 0,
					   number_of(&die, DW_AT_bit_size, 0) };
		if (own ? text_equals(own, name)
			: search_members(member->type, name, member, depth + 1)) {
			member->bit_offset += bit_offset_of(&die);
			return true;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static bool find_member(struct type structure, const char *name, struct member *member)
{
	return search_members(structure, name, member, 0);
}

static const char *name_of(struct type type, struct arena *arena)
{
	const char *ending = "";

	for (int depth = 0; type.source && depth < DEEPEST; depth++) {
		int tag = dwarf_tag(&type.die);
		const char *name = dwarf_diename(&type.die);

		if (name || tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
			return arena_format(arena, "%s%s%s",
					    tag == DW_TAG_structure_type     ? "struct "
					    : tag == DW_TAG_union_type	     ? "union "
					    : tag == DW_TAG_enumeration_type ? "enum "
									     : "",
					    name ? name : "{...}", ending);
		if (tag == DW_TAG_subroutine_type)
			return arena_format(arena, "(function_type)%s", ending);
		ending = arena_format(arena, "%s%s",
				      tag == DW_TAG_pointer_type     ? "*"
				      : tag == DW_TAG_reference_type ? "&"
				      : tag == DW_TAG_array_type     ? "[]"
								     : "",
				      ending);
		type = dwarf_type_of(&type.die);
	}
	return arena_format(arena, "void%s", ending);
}

struct type dwarf_type_of(Dwarf_Die *die)
{
	static const struct type_source source = { describe, find_member, name_of };
	Dwarf_Attribute attribute;
	struct type type = { 0 };

	if (dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type.die))
		type.source = &source;
	return type;
}
