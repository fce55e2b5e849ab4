/* What can be told from the code alone on architectures with a link register, for the places that
 * unwind tables leave out. On ARM, an odd address is one of Thumb code. */
#pragma once

#include "unwind/arch/rule.h"
#include "unwind/arch/stub.h"
#include "unwind/infer/code_reader.h"

/* Whether the instruction that ends at `address` can be a call. */
bool link_code_ends_with_call(struct code_reader *code, uint64_t address);

/* Whether `address` is in the code that returns from a signal handler, and then the row there. A
 * thread that is in the kernel has its pc just past that code, which counts if `or_past`. */
bool link_code_returns_from_signal(struct code_reader *code, uint64_t address, bool or_past,
				   struct frame_row *row);

/* Whether `address` is where a thread's function returns to in the C library's clone. */
bool link_code_ends_thread(struct code_reader *code, uint64_t address);

/* Whether `address` is just after clone's system call, where parent and child run the same code on
 * different stacks. */
bool link_code_is_in_clone(struct code_reader *code, uint64_t address);

/* Where the straight code that a process starts with ends. */
uint64_t link_code_end_of_entry(struct code_reader *code, uint64_t entry);

/* Follows the code at `address` through the PLT that starts at `plt`. */
bool link_code_follow_stub(struct code_reader *code, uint64_t plt, uint64_t address,
			   struct stub *stub);
