#pragma once

#include "probe/probe_value.h"

/* That of a variable or a member, or what a function returns. It is not known for void. */
struct type dwarf_type_of(Dwarf_Die *die);
