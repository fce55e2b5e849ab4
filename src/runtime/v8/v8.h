/* V8, in Node. Its frames are on the native stack, and all keep a frame pointer. */
#pragma once

#include "runtime/common/runtime.h"

extern const struct runtime_type v8_type;
