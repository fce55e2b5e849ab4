#include "binary/dwarf/dwarf_offset.h"

#include <dwarf.h>

/* libdw refuses an offset into a section that it has not seen, so it is told of a plain number. */
unsigned dwarf_offset_read(Dwarf_Die *die, unsigned name, Dwarf_Word *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	uint8_t offset_size;

	if (!dwarf_attr(die, name, &attribute) || !dwarf_diecu(die, &unit, NULL, &offset_size))
		return 0;

	unsigned form = attribute.form;

	attribute.code = DW_AT_const_value;
	if (form == DW_FORM_sec_offset)
		attribute.form = offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
	if (form == DW_FORM_rnglistx)
		attribute.form = DW_FORM_udata;
	return dwarf_formudata(&attribute, offset) == 0 ? form : 0;
}
