/* What machine.c needs of the part that keeps track of mapped code. For this folder only. */
#pragma once

#include "machine/state/machine.h"

/* `jitdump` may be NULL. */
void machine_set_jitdump(struct machine *machine, struct process *process, struct binary *jitdump);

void machine_apply_kernel_symbol(struct machine *machine,
				 const struct kernel_symbol_record *symbol);

/* The records that perf has lost may have given a place that changed hands to yet another binary.
 */
void machine_forget_contested(struct machine *machine);
