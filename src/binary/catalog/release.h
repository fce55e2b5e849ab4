/* Keeps a live catalog from holding on to the workload's files, and from growing without end. An
 * open file keeps its space taken when it is deleted, and its file system from being unmounted. */
#pragma once

#include "binary/catalog/catalog.h"
#include "binary/elf/elf_file.h"

/* Closes the files of binaries that nothing uses, and forgets those that nothing holds either.
 * Returns whether a descriptor is still open. */
bool release_unused_binaries(struct catalog *catalog, uint64_t now);

/* Most pages of a mapped binary are read once, as what they say is remembered. */
void release_mapped_pages(const struct catalog *catalog);
