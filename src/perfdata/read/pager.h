/* Keeps the part of a mapped file that is being read in memory, and little else. With raw stack
 * copies, mapping and unmapping pages is a quarter of the work of reading, so a thread does it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pager;

/* Returns NULL if the file is too small to gain, or there can be no thread. */
struct pager *pager_start(const uint8_t *mapped, size_t size);

/* Says which bytes are in use. All others can still be read, only more slowly. */
void pager_move(struct pager *pager, size_t from, size_t until);

void pager_stop(struct pager *pager);
