/* A process's code, as the unwinder asks for it. */
#pragma once

#include "machine/machine.h"
#include "unwind/unwind.h"

/* It lasts until the process's mappings change. */
struct address_space process_code(struct process *process, const struct arch *arch);
