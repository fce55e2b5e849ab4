#include "base/build_id.h"

#include "base/memory.h"

#include <elf.h>
#include <stdio.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)size_min(size, BUILD_ID_MAX) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_from_notes(struct cursor notes)
{
	while (notes.left) {
		uint64_t name_size = cursor_u32(&notes);
		uint64_t size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name = cursor_take(&notes, (name_size + 3) & ~UINT64_C(3));
		const uint8_t *bytes = cursor_take(&notes, (size + 3) & ~UINT64_C(3));

		if (name && bytes && type == NT_GNU_BUILD_ID && name_size == sizeof ELF_NOTE_GNU &&
		    memcmp(name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
			return build_id_from(bytes, (size_t)size);
	}
	return (struct build_id){ 0 };
}

bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = { "" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(text.hex + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
