/* A binary's code as the unwinder needs it. Each address is decoded once, for all processes. */
#pragma once

#include "binary/binary.h"
#include "unwind/rule.h"
#include "unwind/stub.h"

/* Never NULL. */
const struct unwind_rule *image_rule_at(struct binary *binary, uint64_t offset);

/* Whether a call instruction can end at `offset`. */
bool image_follows_call(struct binary *binary, uint64_t offset);

/* Copies the CODE_CONTEXT bytes on each side of `offset`. Generated code can be read only while
 * its process runs. */
bool image_read_code(struct binary *binary, uint64_t offset, uint8_t *bytes);

/* The address that the binary's own tables use for `offset`. Fails if its code was not found. */
bool image_address_of(struct binary *binary, uint64_t offset, uint64_t *address);

/* Where, by the unwind tables, the first function after that address starts, or UINT64_MAX. */
uint64_t image_next_function(struct binary *binary, uint64_t address);

/* Fails if that address is in none of the linker's stubs. */
bool image_follow_stub(struct binary *binary, uint64_t address, struct stub *stub);

void image_free(struct image *image);
