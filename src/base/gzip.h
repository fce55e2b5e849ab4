#pragma once

#include "base/buffer.h"

/* The caller frees it. */
struct buffer gzip_pack(const struct buffer *contents);

/* Appends what the file unpacks to, and closes it. Fails for -1, if it is damaged, or past `most`
 * bytes. */
bool gzip_read(int fd, size_t most, struct buffer *contents);
