/* Results kept between runs, in $XDG_CACHE_HOME/plumb. Nothing here can fail: an entry that is
 * missing, damaged or cannot be written only costs time. Any thread or process may use it at once.
 */
#pragma once

#include "base/buffer.h"

#include <sys/stat.h>

/* Past the first, the entries that were used longest ago are deleted. */
enum { CACHE_SIZE = 256 << 20, LARGEST_CACHE_ENTRY = 32 << 20 };

/* The key must hold all that the contents depend on. `contents` stays empty if there are none. */
void cache_load(const struct buffer *key, struct buffer *contents);
void cache_store(const struct buffer *key, const struct buffer *contents);

/* Adds what changes when a file does. */
void cache_key_add_file(struct buffer *key, const struct stat *status);

/* Where the entries are, or NULL if there is nowhere. The caller frees it. */
char *cache_make_folder(void);
