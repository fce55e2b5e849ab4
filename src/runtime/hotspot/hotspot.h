/* HotSpot. Its frames are on the native stack, and its own tables say how large each is. */
#pragma once

#include "runtime/common/runtime.h"

extern const struct runtime_type hotspot_type;
