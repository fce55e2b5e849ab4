#pragma once

#include "unwind/arch/rule.h"
#include "unwind/tables/cfi_entry.h"

/* Runs an FDE's instructions as far as `address`. Fails if they are malformed. */
bool cfi_program_run(const struct cfi_section *section, struct fde *fde, uint64_t address,
		     struct frame_row *row);
