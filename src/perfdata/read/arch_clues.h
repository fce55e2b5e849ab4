/* The architecture of a recording that lacks the feature that names it, as a cut file does. */
#pragma once

#include "perfdata/sample.h"

/* Each architecture has its own set of registers, and perf asks for all of them. Returns the name
 * that uname would give, or NULL if they are not such a set. */
const char *arch_from_registers(const struct sample_registers *registers);
