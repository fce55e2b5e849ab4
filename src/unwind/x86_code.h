#pragma once

#include "unwind/code_inspector.h"

/* For 32-bit and 64-bit code. */
extern const struct code_inspector x86_inspector;
