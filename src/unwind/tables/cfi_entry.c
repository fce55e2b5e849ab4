#include "unwind/tables/cfi_entry.h"

#include <dwarf.h>

struct entry {
	struct cursor body; /* what follows the CIE id or pointer */
	uint64_t end;
	bool is_cie;
	uint64_t cie_offset;
};

static uint64_t offset_of(const struct cfi_section *section, const struct cursor *cursor)
{
	return (uintptr_t)cursor->at - (uintptr_t)section->bytes.at;
}

static uint64_t read_number(const struct cfi_section *section, struct cursor *cursor, unsigned form)
{
	switch (form) {
	case DW_EH_PE_absptr:
		return cursor_word(cursor, section->word_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding)
{
	uint64_t own_address = section->address + offset_of(section, cursor);
	uint64_t value = read_number(section, cursor, encoding & 0x0f);

	switch (encoding & 0x70) {
	case DW_EH_PE_absptr:
		break;
	case DW_EH_PE_pcrel:
		value += own_address;
		break;
	case DW_EH_PE_datarel:
		value += section->address;
		break;
	default:
		cursor_fail(cursor);
	}
	return section->word_size == 8 ? value : (uint32_t)value;
}

static bool read_entry(const struct cfi_section *section, uint64_t offset, struct entry *entry)
{
	struct cursor cursor = section->bytes;

	cursor_take(&cursor, offset);

	uint64_t size = cursor_u32(&cursor);
	bool is_64_bit = size == UINT32_MAX;

	if (is_64_bit)
		size = cursor_u64(&cursor);
	entry->body = cursor_split(&cursor, 1, size);
	entry->end = offset_of(section, &cursor);

	uint64_t id_offset = offset_of(section, &entry->body);
	uint64_t id = cursor_word(&entry->body, is_64_bit && section->is_debug_frame ? 8 : 4);

	if (section->is_debug_frame) {
		entry->is_cie = id == (is_64_bit ? UINT64_MAX : UINT32_MAX);
		entry->cie_offset = id;
	} else {
		entry->is_cie = id == 0;
		entry->cie_offset = id_offset - id;
	}
	return !cursor.overrun;
}

uint64_t cfi_next_entry(const struct cfi_section *section, uint64_t offset)
{
	struct entry entry;

	return read_entry(section, offset, &entry) && entry.end < section->bytes.left ? entry.end
										      : 0;
}

static void read_augmentation(const struct cfi_section *section, const char *letters,
			      struct cursor data, struct cie *cie)
{
	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			cie->pointer_encoding = cursor_u8(&data);
			break;
		case 'S':
			cie->is_signal_frame = true;
			break;
		case 'P': /* the personality routine, for exceptions */
			read_number(section, &data, cursor_u8(&data) & 0x0f);
			break;
		case 'L':
			cursor_u8(&data);
			break;
		default:
			break;
		}
	}
}

static bool read_cie(const struct cfi_section *section, uint64_t offset, struct cie *cie)
{
	struct entry entry;

	if (!read_entry(section, offset, &entry) || !entry.is_cie)
		return false;

	struct cursor *body = &entry.body;
	uint8_t version = cursor_u8(body);
	const char *augmentation = cursor_string(body);

	*cie = (struct cie){ .has_augmentation_data = *augmentation == 'z' };
	if (version >= 4)
		cursor_take(body, 2); /* the sizes of an address and of a segment selector */
	cie->code_alignment = cursor_uleb(body);
	cie->data_alignment = cursor_sleb(body);
	cie->return_register = version == 1 ? cursor_u8(body) : cursor_uleb(body);
	if (cie->has_augmentation_data)
		read_augmentation(section, augmentation + 1,
				  cursor_split(body, 1, cursor_uleb(body)), cie);
	else if (*augmentation == 'S' && !augmentation[1])
		cie->is_signal_frame = true;
	else if (*augmentation)
		return false;
	cie->instructions = *body;
	return !body->overrun;
}

bool cfi_read_fde(const struct cfi_section *section, uint64_t offset, struct fde *fde)
{
	struct entry entry;

	if (!read_entry(section, offset, &entry) || entry.is_cie || entry.body.overrun ||
	    !read_cie(section, entry.cie_offset, &fde->cie))
		return false;

	struct cursor *body = &entry.body;

	fde->start = cfi_read_pointer(section, body, fde->cie.pointer_encoding);
	fde->end = fde->start + read_number(section, body, fde->cie.pointer_encoding & 0x0f);
	if (fde->cie.has_augmentation_data)
		cursor_take(body, cursor_uleb(body));
	fde->instructions = *body;
	return !body->overrun;
}
