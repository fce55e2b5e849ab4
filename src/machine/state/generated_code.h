/* The code of a process that no binary describes. It is read from the process while that runs, and
 * else from its jitdump. Such code is replaced without a word, so answers are checked again. */
#pragma once

#include "binary/jit/jit_tables.h"

struct process;

/* As in struct address_space. */
const struct unwind_rule *generated_code_infer_rule(struct process *process,
						    const struct arch *arch, uint64_t pc,
						    bool after_call);
uint64_t generated_code_call_target(struct process *process, const struct arch *arch,
				    uint64_t return_address);

/* With all that had been written to it when this batch began, or NULL. */
struct jit_tables *generated_code_jitdump(struct process *process);

/* Frees all that is known of it. */
void generated_code_forget(struct process *process);
