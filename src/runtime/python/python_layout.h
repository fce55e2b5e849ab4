/* Which CPython a binary holds, and where that keeps what plumb reads. */
#pragma once

#include "base/runtime_hints.h"
#include "runtime/common/loaded_binary.h"

struct python_version {
	unsigned major, minor; /* 0 if it is older than 3.9 */
	bool is_free_threaded;
};

/* Fails for a version or a build that it does not know. The addresses are left as 0. */
bool python_layout_of(const struct loaded_binary *python, struct python_version *version,
		      struct python_layout *layout);
