#include "runtime/common/characters.h"

#include "base/cursor.h"

enum {
	HIGH_SURROGATE = 0xd800,
	LOW_SURROGATE = 0xdc00,
	SURROGATES = 0x400,
	LAST_CHARACTER = 0x10ffff,
	REPLACEMENT = 0xfffd,
};

/* A static plumb has no locales and no iconv. */
static void add_utf8(struct buffer *out, uint32_t character)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned following = character < 0x80	   ? 0
			     : character < 0x800   ? 1
			     : character < 0x10000 ? 2
						   : 3;

	array_push(out, (uint8_t)(leads[following] | character >> 6 * following));
	while (following--)
		array_push(out, (uint8_t)(0x80 | (character >> 6 * following & 0x3f)));
}

void characters_add(struct buffer *out, const void *characters, size_t count, size_t width)
{
	for (struct cursor rest = cursor_over(characters, count * width, false); rest.left;) {
		uint32_t character = width == 1	  ? cursor_u8(&rest)
				     : width == 2 ? cursor_u16(&rest)
						  : cursor_u32(&rest);
		struct cursor after = rest;
		uint32_t low = (uint32_t)cursor_u16(&after) - LOW_SURROGATE;

		if (width == 2 && character - HIGH_SURROGATE < SURROGATES && low < SURROGATES) {
			character = 0x10000 + (character - HIGH_SURROGATE) * SURROGATES + low;
			rest = after;
		}
		add_utf8(out, character && character <= LAST_CHARACTER ? character : REPLACEMENT);
	}
}
