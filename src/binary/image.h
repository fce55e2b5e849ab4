/* A binary's code as the unwinder needs it. Each address is decoded once, for all processes. */
#pragma once

#include "base/go_thread.h"
#include "binary/binary.h"
#include "unwind/rule.h"
#include "unwind/stub.h"

/* Whether there is an ELF file for it. */
bool image_has_code(struct binary *binary);

/* Never NULL. */
const struct unwind_rule *image_rule_at(struct binary *binary, uint64_t offset);

/* Whether a call instruction can end at `offset`. */
bool image_follows_call(struct binary *binary, uint64_t offset);

/* The rule that x86 instructions show at `offset`, whatever the tables say, or NULL. After a call,
 * `offset` is that of its last byte. */
const struct unwind_rule *image_infer_rule(struct binary *binary, uint64_t offset, bool after_call);

/* Whether `offset` is in a function with which some library starts its fibers. */
bool image_starts_fiber(struct binary *binary, uint64_t offset);

/* For x86. Each gives an offset, or 0 if it is not known: that of the start of the function at
 * `offset`, and that of the function, and no stub, which the call that ends at `offset` names. */
uint64_t image_function_start(struct binary *binary, uint64_t offset);
uint64_t image_call_target(struct binary *binary, uint64_t offset);

/* NULL, and all zeroes, unless it is a Go program. */
struct go_table *image_go_table(struct binary *binary);
struct go_layout image_go_layout(struct binary *binary);

/* The address that the binary's own tables use for `offset`. Fails if its code was not found. */
bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address);

/* Where, by the unwind tables, the function at that address starts, or 0. */
uint64_t image_listed_start(struct binary *binary, uint64_t address);

/* Where, by the unwind tables, the first function after that address starts, or UINT64_MAX. */
uint64_t image_next_function(struct binary *binary, uint64_t address);

/* Fails if that address is in none of the linker's stubs. */
bool image_follow_stub(struct binary *binary, uint64_t address, struct stub *stub);

void image_free(struct image *image);
