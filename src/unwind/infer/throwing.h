/* libgcc delivers an exception by writing the handler's registers over those that its own function
 * has saved, the return address too, and then returning. Its table knows nothing of that. */
#pragma once

#include "unwind/infer/code_reader.h"
#include "unwind/tables/cfi_entry.h"

/* Whether the function is one of those. Few others save the registers that hold a call's result. */
bool throwing_delivers(const struct fde *fde, const struct arch *arch);

/* Whether such a function may have begun to write them, when it is at `pc`. */
bool throwing_has_begun(struct code_reader *code, uint64_t pc);
