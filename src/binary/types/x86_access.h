/* What an x86-64 instruction's operand in memory is, by the variable that its address comes from.
 */
#pragma once

#include "binary/types/variable_index.h"

enum access_outcome { ACCESS_UNKNOWN, ACCESS_OF_STACK, ACCESS_TYPED };

/* ACCESS_OF_STACK is for an instruction that only pushes or pops. */
enum access_outcome x86_access_find(struct variable_index *variables, struct binary *binary,
				    uint64_t offset, struct typed_place *place);
