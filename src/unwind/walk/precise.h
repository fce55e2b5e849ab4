/* A precise event tells where it happened, and the interrupt that copies the stack comes some
 * instructions later. By then the code may have called or returned. With Intel's PEBS the sample
 * has the registers of the event. With AMD's IBS it has only its pc, beside the interrupt's others.
 */
#pragma once

#include "unwind/walk/chain.h"

/* `precise` has been unwound from the sample's registers, and `later` from the interrupt's. This
 * leaves in `precise` what can be relied on of both, up to `limit` frames. */
void precise_reconcile(const struct address_space *space, struct chain *precise,
		       const struct chain *later, bool has_own_sp, size_t limit);
