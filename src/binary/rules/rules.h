/* How to unwind at each address of a binary. Each is worked out once, for all processes. */
#pragma once

#include "base/go_thread.h"
#include "binary/binary.h"
#include "unwind/arch/rule.h"

/* Never NULL. */
const struct unwind_rule *rules_at(struct binary *binary, uint64_t offset);

/* Whether a call instruction can end at `offset`. */
bool rules_follows_call(struct binary *binary, uint64_t offset);

/* The rule that x86 instructions show at `offset`, whatever the tables say, or NULL. After a call,
 * `offset` is that of its last byte. */
const struct unwind_rule *rules_infer(struct binary *binary, uint64_t offset, bool after_call);

/* Whether `offset` is in a function with which some library starts its fibers. */
bool rules_starts_fiber(struct binary *binary, uint64_t offset);

/* For x86. Each gives an offset, or 0 if it is not known: that of the start of the function at
 * `offset`, and that of the function, and no stub, which the call that ends at `offset` names. */
uint64_t rules_function_start(struct binary *binary, uint64_t offset);
uint64_t rules_call_target(struct binary *binary, uint64_t offset);

/* All zeroes unless it is a Go program. */
struct go_layout rules_go_layout(struct binary *binary);

void rules_free(struct rules *rules);
