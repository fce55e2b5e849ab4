/* Where DWARF says that the variables are at one address. */
#pragma once

#include "probe/dwarf_places.h"
#include "probe/probe_value.h"

/* Appends those in scope, and sets what the function returns. Fails if no function is there. */
bool dwarf_variables_at(struct probed_binary *binary, const struct dwarf_place *place,
			struct variables *variables, struct type *result);

/* Code that is not optimised has its parameters where DWARF says only after its prologue. For the
 * entry of such a function this gives that place, and for any other the address itself. */
uint64_t dwarf_first_address_with_parameters(struct probed_binary *binary, uint64_t entry);
