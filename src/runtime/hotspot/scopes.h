/* Which methods and lines a place in compiled code stands for. */
#pragma once

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/methods.h"

/* A stub has none, and nor has the wrapper of a native method. */
bool scopes_exist(const struct blob *blob);

/* Whether the compiler has described that very address, as it does for each call of Java. */
bool scopes_describe(const struct blob *blob, uint64_t pc);

/* A description holds for the instructions before its address, back to the one before. Between
 * safepoints there is none, unless the JVM runs with DebugNonSafepoints, so the next is taken. */
uint32_t scopes_place(struct methods *methods, const struct blob *blob, uint64_t address);
