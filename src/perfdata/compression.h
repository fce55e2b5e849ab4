/* Compressed records. Their payloads, taken together, are one zstd stream of ordinary records, any
 * of which may span two payloads. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"

struct decompressor;

struct decompressor *decompressor_new(void);
/* Copies the payload of a compressed record. The one before must have been used up. */
void decompressor_feed(struct decompressor *decompressor, struct cursor payload);
/* Sets `record` to the next whole record, which lasts until the next call, or to NULL if it needs
 * feeding. Memory and time are bounded however well the input compresses. */
bool decompressor_next(struct decompressor *decompressor, bool swapped, const uint8_t **record,
		       struct error *error);
bool decompressor_holds_part_of_a_record(const struct decompressor *decompressor);
void decompressor_free(struct decompressor *decompressor);

struct compressor;

/* No compressed record unpacks to more than this. */
enum { COMPRESSOR_LARGEST_CHUNK = 512 * 1024 };

struct compressor *compressor_new(int level);
/* Appends compressed records from which all of `records` can be read back. */
void compressor_pack(struct compressor *compressor, const struct buffer *records,
		     struct buffer *out);
void compressor_free(struct compressor *compressor);
