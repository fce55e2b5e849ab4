/* The hash that a linker gives one build of a binary. */
#pragma once

#include "base/cursor.h"

enum { BUILD_ID_MAX = 20 }; /* perf.data holds no more */

struct build_id {
	uint8_t size; /* 0 when there is none */
	uint8_t bytes[BUILD_ID_MAX];
};

struct build_id_text {
	char hex[BUILD_ID_MAX * 2 + 1];
};

/* Keeps the first BUILD_ID_MAX bytes. */
struct build_id build_id_from(const void *bytes, size_t size);
/* From the hexadecimal digits that `text` starts with. Its size is 0 if they are not an id. */
struct build_id build_id_parse(const char *text);
/* Looks through ELF notes. */
struct build_id build_id_from_notes(struct cursor notes);
/* Ignores size, because old versions of perf pad every id with zeroes. */
bool build_id_equals(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_text(const struct build_id *id);
