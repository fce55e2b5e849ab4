#include "base/elf_note.h"

struct cursor elf_note_find(struct cursor notes, const char *owner, uint32_t type)
{
	while (notes.left) {
		uint64_t name_size = cursor_u32(&notes);
		uint64_t size = cursor_u32(&notes);
		bool has_type = cursor_u32(&notes) == type;
		const uint8_t *name = cursor_take(&notes, (name_size + 3) & ~UINT64_C(3));
		struct cursor padded = cursor_split(&notes, 1, (size + 3) & ~UINT64_C(3));

		if (name && !padded.overrun && has_type && name_size == strlen(owner) + 1 &&
		    memcmp(name, owner, (size_t)name_size) == 0)
			return cursor_slice(padded, 0, size);
	}
	return (struct cursor){ 0 };
}
