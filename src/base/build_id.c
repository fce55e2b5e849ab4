#include "base/build_id.h"

#include "base/elf_note.h"
#include "base/memory.h"

#include <elf.h>
#include <stdlib.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)size_min(size, BUILD_ID_MAX) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_from_notes(struct cursor notes)
{
	struct cursor id = elf_note_find(notes, ELF_NOTE_GNU, NT_GNU_BUILD_ID);

	return id.left ? build_id_from(id.at, id.left) : (struct build_id){ 0 };
}

bool build_id_equals(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text text = { "" };

	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = digits[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = digits[id->bytes[i] & 0xf];
	}
	return text;
}

struct build_id build_id_parse(const char *text)
{
	size_t digits = strspn(text, "0123456789abcdefABCDEF");
	struct build_id id = { 0 };

	if (digits % 2 || digits / 2 > BUILD_ID_MAX)
		return id;
	for (; id.size < digits / 2; text += 2)
		id.bytes[id.size++] = (uint8_t)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return id;
}
