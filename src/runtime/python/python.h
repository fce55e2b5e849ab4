/* CPython. Its frames are on the heap, so BPF notes them, and they are put among the native ones
 * afterwards. */
#pragma once

#include "runtime/common/runtime.h"

extern const struct runtime_type python_type;
