#include "views/text/csv_text.h"

void csv_add_text(struct buffer *out, const char *text, const char *separator, char filler)
{
	size_t start = out->count, length = strlen(separator);

	for (const char *at = text; *at; at++) {
		if (*at == '"' || (at == text && at[1] && strchr("=+-@#", *at)))
			buffer_format(out, "\\x%02x", *at);
		else
			array_push(out, (uint8_t)*at);
	}
	if (strchr(separator, filler))
		filler = filler == '.' ? '_' : '.';
	for (uint8_t *at;
	     length && out->count > start &&
	     (at = memmem(out->items + start, out->count - start, separator, length));) {
		memset(at, filler, length);
		start = (size_t)(at - out->items) + length;
	}
}
