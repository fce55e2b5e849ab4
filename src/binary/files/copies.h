/* A live catalog keeps small binaries in memory, so that it holds no descriptor of the workload's.
 */
#pragma once

#include "binary/files/catalog_state.h"

/* How many bytes they may take. */
size_t copies_room(void);

/* For a file that has just been opened: trades its descriptor for a copy in memory, if that is
 * cheap or descriptors are scarce. */
void copies_replace_descriptor(struct catalog *catalog, struct elf_file *file);
