/* Tells BPF what the unwinder has learned from a sample, so that the next ones like it cost less
 * and are whole. */
#pragma once

#include "base/walk_hints.h"
#include "unwind/walk/chain.h"

struct process;

/* `unwound` is what came of the report's copy, and `last_pc` the last value that it took for a pc.
 */
void hint_writer_learn(struct walk_hints *hints, const struct walk_report *report,
		       struct process *process, const struct chained_code *code,
		       const struct chain *unwound, uint64_t last_pc);
