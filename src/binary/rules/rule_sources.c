#include "binary/rules/rule_sources.h"

#include "unwind/infer/x86_code.h"

enum { MOST_SYMBOL_SEARCHES = 8 };

bool image_read_around(const struct image *image, uint64_t offset, uint8_t *bytes)
{
	memset(bytes, 0, 2 * CODE_CONTEXT);
	return offset >= CODE_CONTEXT &&
	       elf_file_read(image->code, offset - CODE_CONTEXT, bytes, 2 * CODE_CONTEXT);
}

/* Most libraries have a little start-up and exit code with no table, which in a stripped one has no
 * symbol either. Going through the symbols to see that costs a small part of sorting them. */
struct symbol_place image_symbol_at(struct image *image, struct code_place place)
{
	if (image->symbol_searches < MOST_SYMBOL_SEARCHES) {
		image->symbol_searches++;
		if (symbols_rule_out(image->binary, place.address))
			return (struct symbol_place){ 0 };
	}
	return symbols_at(image->binary, place.offset);
}
