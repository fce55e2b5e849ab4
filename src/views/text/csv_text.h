/* Names as fields of a line that a spreadsheet or a CSV parser will read. */
#pragma once

#include "base/buffer.h"

/* Appends printable text so that it stays one field, and text: with \xNN for a quote and for a
 * first character that starts a formula or a comment, and with `filler` for the separator. */
void csv_add_text(struct buffer *out, const char *text, const char *separator, char filler);
