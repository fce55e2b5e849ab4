/* The kernel that plumb itself runs on. */
#pragma once

#include "base/build_id.h"

struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *module);
