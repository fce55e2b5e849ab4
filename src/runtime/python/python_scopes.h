/* Before 3.11, a code object has only its own name. The qualified one is in its function, which is
 * found from the module's globals, or beside it among the constants of the code around it. */
#pragma once

#include "runtime/common/runtime.h"

enum python_type {
	PYTHON_FUNCTION,
	PYTHON_CODE,
	PYTHON_CELL,
	PYTHON_WRAPPER,
	PYTHON_TYPE_COUNT = 6
};

/* Set `minor_version` and `types`, and leave the rest as zeroes. */
struct python_scopes {
	unsigned minor_version;
	uint64_t
		types[PYTHON_TYPE_COUNT]; /* the last three wrap a function, as staticmethod does */

	struct map searched; /* modules and classes, by the age in which they were */
	ARRAY(struct python_function) functions;
};

struct python_sought {
	pid_t pid;
	uint64_t code, globals;
	int64_t first_line;
};

/* The address of that string, or 0. It may have been freed since it was found. */
uint64_t python_scopes_find_name(struct python_scopes *scopes, uint64_t age,
				 struct python_sought sought);

void python_scopes_free(struct python_scopes *scopes);
