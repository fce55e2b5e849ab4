/* The parameters of the running kernel's functions, by its own description of its types. */
#pragma once

#include "probe/probe_value.h"

struct kernel_types;

/* NULL if the kernel, or this build, has no BTF. `module` may be NULL. */
struct kernel_types *kernel_types_open(const char *module);

/* They are where they are at its entry. Fails if it has no such function. */
bool kernel_types_find_function(const struct kernel_types *types, const char *function,
				struct arena *arena, struct variables *parameters,
				struct type *result);

void kernel_types_close(struct kernel_types *types);
