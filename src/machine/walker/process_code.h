/* A process's code, as the unwinder asks for it. */
#pragma once

#include "machine/state/machine.h"
#include "unwind/walk/unwind.h"

/* It lasts until the process's mappings change. */
struct address_space process_code(struct process *process, const struct arch *arch);
