#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* The name of a C++ or Rust function as written, without parameters or hash. Any other name is
 * returned as it is. */
const char *demangle(struct arena *arena, const char *name);

/* The same with its parameters, in C++. */
const char *demangle_signature(struct arena *arena, const char *name);

bool demangle_applies_to(const char *name);
bool demangle_is_rust(const char *name);
