/* Programs move their text to anonymous memory or to hugetlbfs, at the same addresses, to get huge
 * pages. The binary's names and tables still hold there. */
#pragma once

#include "capture/host/tasks.h"
#include "machine/state/machine.h"

/* For a new mapping of what is not ELF, before it is applied. `text` gets the part of it that
 * stands for a binary's text, as a mapping of that binary. Fails if there is none. */
bool moved_text_find_under(const struct process *process, const struct mapped_file *mapping,
			   struct mapped_file *text);

/* The same for one of a process's mappings that was there before the recording began. */
bool moved_text_find_among(const struct mapping_list *list, const struct mapped_file *mapping,
			   struct mapped_file *text);
